"""Draw the manual's pictures. Run it in the checkout: python docs/images/draw.py"""

import shutil
import subprocess

import veribayes as vb

EXAMPLES = "config/examples"
YES_OR_NO = {"family": "bernoulli", "success": "yes"}

seedlings = vb.Model("height ~ feed * C(waterings) + field", f"{EXAMPLES}/factorial.csv")
reaction = vb.Model("ms ~ day + (day | subject)", f"{EXAMPLES}/reaction.csv")
patients = vb.Model("recovered ~ arm + age", f"{EXAMPLES}/patients.csv", likelihood=YES_OR_NO)

figures = {
    "experiment": seedlings.reference().plot("fit"),
    "groups": reaction.reference().plot("groups"),
    "yes-no": patients.reference().plot("fit"),
}
for name, figure in figures.items():
    figure.savefig(f"docs/images/{name}.png", dpi=150)

from_a_run = {
    "check": "results/figures/versicolor/posterior.png",
    "sine-steps": "results/figures/sine/steps.png",
}
subprocess.run(["snakemake", "--cores", "1", *from_a_run.values()], check=True)
for name, path in from_a_run.items():
    shutil.copy(path, f"docs/images/{name}.png")
