"""What the Snakefile needs while it is parsed. Nothing here imports NumPy."""
