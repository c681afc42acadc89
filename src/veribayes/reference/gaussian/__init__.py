"""Normal noise with scales to estimate: given them, the model is linear and Gaussian."""
