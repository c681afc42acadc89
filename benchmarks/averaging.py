"""Time model averaging beside R's BayesFactor: uv run python benchmarks/averaging.py

It needs `Rscript` on the PATH, with the package BayesFactor.
"""

import io
import subprocess
import time

import pandas as pd
from datasets import correlated
from tables import heading, row

import veribayes as vb

ROWS, MOST_FOR_R = 200, 11
IN_R = """
suppressMessages(library(BayesFactor))
table <- read.csv(file("stdin"))
seconds <- system.time(found <- regressionBF(y ~ ., table, progress = FALSE))[["elapsed"]]
write.csv(data.frame(extractBF(found, logbf = TRUE)["bf"], seconds))
"""


def in_r(table):
    text = table.to_csv(index=False)
    done = subprocess.run(
        ["Rscript", "-e", IN_R], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    return pd.read_csv(io.StringIO(done.stdout), index_col=0)


def ours(table):
    start = time.perf_counter()
    average = vb.Model("y ~ .", table).average()
    models, _ = average.models, average.terms
    return models.set_index("terms")["log_bayes_factor"], time.perf_counter() - start


if __name__ == "__main__":
    ours(correlated(ROWS, 2, seed=0))  # imports are not timed on either side
    heading("Predictors", "Models", "veribayes", "regressionBF", "Ratio", "Largest difference")
    for predictors in (11, 15, 20):
        table = correlated(ROWS, predictors, seed=0)
        found, seconds = ours(table)
        beside = ["", "", ""]
        if predictors <= MOST_FOR_R:
            theirs = in_r(table)
            slow = theirs["seconds"].iloc[0]
            beside = [slow, slow / seconds, (found - theirs["bf"]).abs().max()]
        row(str(predictors), f"{len(found):,}", seconds, *beside)
