"""The PyMC model and its samplers. Nothing here imports the reference."""
