import json

import jsonschema
import pytest
from support import ROOT

from veribayes import InputError
from veribayes.config.project import Project, read_config
from veribayes.config.reference import key_reference, schema_text

DATASETS = "datasets: {d: {builtin: iris}, s: {simulate: {n: 9, coefficients: [1, 2], sigma: 1}}}\n"
CONFIGS = [ROOT / "config/config.yaml", *sorted(ROOT.glob("config/examples/*.yaml"))]


@pytest.fixture
def parse(tmp_path):
    def parsed(text):
        (tmp_path / "config.yaml").write_text(text if "datasets" in text else DATASETS + text)
        return Project.parse(read_config(tmp_path / "config.yaml"))

    return parsed


def analysis(keys):
    return f"analyses: {{a: {{data: d, formula: y ~ x, {keys}}}}}"


def test_yaml_is_read_as_people_mean_it(parse):
    project = parse(
        analysis("weights: no, prior: {coefficients: {family: normal, precision: 1e-3}}")
    )
    assert project.analyses["a"].prior.coefficients.precision == 0.001
    assert project.analyses["a"].weights == "no"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", 'line 3: found duplicate key "seed"'),
        ("seed: [", "Cannot read"),
        (
            "analyses: {../x: {data: d, formula: y ~ x}}",
            r"analyses\.\.\./x: a name becomes a folder",
        ),
        ("analysis: {}", "analysis: unknown key. Did you mean 'analyses'"),
        ("analyses: {a: {data: d}}", "analyses.a.formula: this key is required"),
        (
            "analyses: {a: {data: dd, formula: y ~ x}}",
            "analyses.a.data: 'dd' is not defined. Did you mean 'd'",
        ),
        (analysis("missing: dorp"), "analyses.a.missing: .*Did you mean 'drop'"),
        (analysis("sampler: {draws: true}"), "analyses.a.sampler.draws: true is not"),
        (analysis("sampler: {draws: 1000000000}"), "past the limit"),
        (
            analysis("prior: {sigma: {family: known, value: -1}}"),
            "analyses.a.prior.sigma.value: .*greater than 0",
        ),
        (analysis("prior: {sigma: {family: known, value: .nan}}"), "analyses.a.prior.sigma.value"),
        (analysis("prior: {coefficients: {family: normal}}"), "one of `sd` and `precision`"),
        (analysis("prior: {coefficients: flat}"), "analyses.a.prior.coefficients: write a mapping"),
        ("analyses: {a: {data: d, formula: y ~ (1 | g), sequential: true}}", "group effects"),
        (
            analysis("likelihood: {family: student_t}, sequential: true"),
            "needs a normal likelihood",
        ),
        (analysis("") + "\ncomparisons: {c: [a, b]}", "comparisons.c: 'b' is not defined"),
        (analysis("") + "\nstudies: {A: {calibrate: {analysis: a}}}", "used twice"),
        (
            analysis("") + "\nstudies: {c: {calibrate: {analysis: a, replicates: 1e9}}}",
            "replicates",
        ),
        ("studies: {c: {sweep: {data: d, precision: [1]}}}", "needs a simulated dataset"),
        ("studies: {c: {sweep: {data: s, precision: [1], n: [1e6]}}}", "past the limit"),
        ("datasets: {d: {url: 'https://example.org/a.csv'}}", "needs its `sha256`"),
        (
            "datasets: {d: {simulate: {n: 1e12, coefficients: [1], sigma: 1}}}",
            "datasets.d.simulate.n",
        ),
    ],
)
def test_errors_name_the_key(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_the_generated_files_are_current():
    """If not: python -m veribayes.config.reference"""
    assert (ROOT / "config/schema.json").read_text() == schema_text()
    assert (ROOT / "config/README.md").read_text().endswith(key_reference())


@pytest.mark.parametrize("path", CONFIGS)
def test_the_schema_accepts_our_configs_and_no_unknown_key(path):
    schema = json.loads(schema_text())
    jsonschema.validate(read_config(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(read_config(path) | {"sede": 1}, schema)
