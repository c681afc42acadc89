"""The PyMC model and its samplers. Nothing here calls the exact posterior."""
