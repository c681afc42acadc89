"""The posterior without MCMC, in NumPy. Nothing here imports the sampler."""
