"""Is the sampler right, and is the model sensible?"""
