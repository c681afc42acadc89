# An environment for conda users. From the checkout:
#   conda env create --file workflow/envs/veribayes.yaml && conda activate veribayes
#   pip install --constraint requirements.txt .
# Jobs run with the Python that runs Snakemake, whose library versions the results record.
name: veribayes
channels: [conda-forge, nodefaults]
dependencies: [python=3.13, pip]
