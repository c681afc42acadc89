"""How often the check fails correct draws, and how often it catches faulty ones.

    uv run python benchmarks/error_rates.py [KIND ...] [--share 0.1]

Every run is the real sampler at default settings.
"""

import argparse
import warnings
from importlib import import_module
from pathlib import Path

import veribayes as vb

KINDS = sorted(path.stem for path in Path(__file__).with_name("rates").glob("[a-z]*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", choices=KINDS)
    parser.add_argument("--share", type=float, default=1, help="of the full number of runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore", vb.ModelWarning)
    for kind in options.kinds or KINDS:
        import_module(f"rates.{kind}").measure(options.share)
