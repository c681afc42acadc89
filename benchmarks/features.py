"""Time each feature on small and large inputs: uv run python benchmarks/features.py"""

import gzip
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from datasets import correlated
from tables import heading, row, seconds

import veribayes as vb


def with_levels(rows, levels):
    table = correlated(rows, 2, seed=3)
    groups = np.random.default_rng(3).integers(levels, size=rows)
    return table.assign(g=[f"site {group}" for group in groups], y=table["y"] + np.sin(groups))


def python_features(name, table):
    new = table.sample(100_000, replace=True, random_state=0)
    model = vb.Model("y ~ .", table)
    exact, draws = model.exact(), model.fit(seed=1)
    actions = [
        lambda: vb.Model("y ~ .", table).exact().summary(),
        lambda: model.fit(seed=1),
        lambda: model.check(draws),
        exact.loo,
        lambda: exact.predict(new),
        lambda: model.predict(draws, new),
        model.sensitivity,
        model.sequential,
    ]
    row(name, *map(seconds, actions))


def reading(folder, rows):
    table = correlated(rows, 20, seed=4)
    table.to_csv(folder / "t.csv", index=False)
    table.to_csv(folder / "comma.csv", index=False, sep=";", decimal=",")
    (folder / "t.csv.gz").write_bytes(gzip.compress((folder / "t.csv").read_bytes(), 1))
    table.to_parquet(folder / "t.parquet")
    table.to_excel(folder / "t.xlsx", index=False)
    files = ("t.csv", "comma.csv", "t.csv.gz", "t.parquet", "t.xlsx")
    row(
        f"{rows:,} × 20",
        *(seconds(lambda file=file: vb.read_table(folder / file)) for file in files),
    )


def pipeline(folder, name, table):
    """`veribayes fit`, which is the Snakemake workflow, and its largest process."""
    table.to_parquet(folder / "rows.parquet")
    command = [sys.executable, "-m", "veribayes", "fit", "rows.parquet", "y ~ .", "--out", name]
    # A go-between of its own reports the peak of its descendants alone, and not this process's.
    measure = (
        "import resource as r, subprocess as s, sys;"
        "s.run(sys.argv[1:], check=True, capture_output=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", measure, *command], cwd=folder)
    row(name, time.perf_counter() - start, int(peak) / 1e6)


if __name__ == "__main__":
    warnings.simplefilter("ignore", vb.ModelWarning)
    inputs = {
        "100 × 3": lambda: correlated(100, 3, seed=1),
        "100,000 × 20": lambda: correlated(10**5, 20, seed=1),
        "1,000,000 × 20": lambda: correlated(10**6, 20, seed=1),
        "50,000, 300 levels": lambda: with_levels(50_000, 300),
        "5,000 × 500": lambda: correlated(5000, 500, seed=2),
    }
    parts = sys.argv[1:] or ["python", "reading", "pipeline"]
    with tempfile.TemporaryDirectory() as scratch:
        if "python" in parts:
            heading(
                "Rows × predictors",
                "Exact",
                "Fit",
                "Check",
                "LOO",
                "Predict 10⁵",
                "From draws",
                "Sensitivity",
                "Sequential",
            )
            for name, make in inputs.items():
                python_features(name, make())
        if "reading" in parts:
            heading("Rows × columns", "CSV", "Decimal commas", "Gzipped", "Parquet", "Excel")
            for rows in (1000, 100_000):
                reading(Path(scratch), rows)
        if "pipeline" in parts:
            heading("Rows × predictors", "`veribayes fit`, seconds", "Largest job, GB")
            for name, make in (inputs | {"10,000,000 × 20": lambda: correlated(10**7, 20)}).items():
                pipeline(Path(scratch), name, make())
