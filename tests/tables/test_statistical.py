"""Files of Stata, SPSS, SAS and R."""

import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from veribayes import InputError, ModelWarning, read_table
from veribayes.tables.columns import variables

CODED = pd.DataFrame({"g": [2.0, 1.0, 9.0, 2.0], "y": [1.5, -99.0, 3.5, 4.5]})
LABELS = {"g": {1: "low", 2: "high", 9: "refused"}}


def test_spss_labels_are_levels_and_declared_values_are_gaps(tmp_path):
    missing = {"g": [9], "y": [-99]}
    pyreadstat.write_sav(
        CODED, tmp_path / "t", variable_value_labels=LABELS, missing_ranges=missing
    )
    levels = pd.Categorical(["high", "low", None, "high"], ["low", "high"])
    expected = pd.DataFrame({"g": levels, "y": [1.5, np.nan, 3.5, 4.5]})
    pd.testing.assert_frame_equal(read_table(tmp_path / "t"), expected)


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    days = pd.date_range("2024-03-01", periods=4)
    CODED.astype({"g": "int8"}).assign(day=days).to_stata(
        tmp_path / "t",
        write_index=False,
        value_labels=LABELS,
        convert_dates={"day": "td"},
        version=version,
    )
    frame = read_table(tmp_path / "t", missing_values=[9, -99])
    assert frame["g"].cat.categories.tolist() == ["low", "high"]
    assert frame.isna().sum().tolist() == [1, 1, 0]
    assert frame["day"].tolist() == days.tolist()


def test_one_label_among_numbers_is_neither_a_number_nor_a_level(tmp_path):
    labels = {"y": {-99: "refused"}}
    pyreadstat.write_sav(CODED, tmp_path / "t.sav", variable_value_labels=labels)
    with pytest.warns(ModelWarning, match="'refused' in row 2.*`missing_values`"):
        read_table(tmp_path / "t.sav")
    assert read_table(tmp_path / "t.sav", missing_values=["refused"])["y"].sum() == 9.5


@pytest.mark.parametrize("suffix", ["xport", "por"])
def test_transport_files(tmp_path, suffix):
    getattr(pyreadstat, f"write_{suffix}")(CODED, tmp_path / f"t.{suffix}")
    np.testing.assert_array_equal(read_table(tmp_path / f"t.{suffix}"), CODED)


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_r_keeps_factors_and_row_names(tmp_path, compression):
    levels = pd.Categorical(["low", "high", "NA", "low"], ["low", "high", "NA"])
    rdata.write_rds(
        tmp_path / "t",
        CODED.assign(g=levels).set_axis(pd.Index(list("abcd"), dtype=object)),
        compression=compression,
    )
    frame = read_table(tmp_path / "t")
    assert frame["g"].cat.categories.tolist() == ["low", "high", "NA"]
    assert (frame["column 1"].tolist(), variables(frame)) == (list("abcd"), ["g", "y"])


def test_several_r_tables_need_a_choice(tmp_path):
    rdata.write_rda(tmp_path / "t.RData", {"old": CODED, "new": CODED.head(2), "n": 3})
    with pytest.raises(InputError, match=r"old and new\. Set `sheet`"):
        read_table(tmp_path / "t.RData")
    assert len(read_table(tmp_path / "t.RData", sheet="new")) == 2


@pytest.mark.parametrize("start", [b"$FL2", b"<stata_dta>", b"RDX3\n"])
def test_a_damaged_file_is_refused(saved, start):
    with pytest.raises(InputError, match="cannot be read"):
        read_table(saved(start + b"cut short"))


def test_an_absent_library_names_the_extra(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"veribayes\[formats\]"):
        read_table(saved(b"$FL2"))
