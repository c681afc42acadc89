"""Draw the manual's pictures. Run it in the checkout, with Chromium: python docs/images/draw.py"""

import shutil
import subprocess
import tempfile

from PIL import Image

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

with tempfile.TemporaryDirectory() as folder:
    fit = ["fit", f"{EXAMPLES}/factorial.csv", "height ~ feed * C(waterings)", "--out", folder]
    subprocess.run(["veribayes", *fit, "--cores", "1"], check=True)
    browser = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars"]
    picture = ["--window-size=1200,1700", "--screenshot=docs/images/report.png"]
    subprocess.run([*browser, *picture, f"file://{folder}/results/report.html"], check=True)
Image.open("docs/images/report.png").crop((270, 425, 1200, 1555)).save("docs/images/report.png")
