"""The posterior of a Gaussian linear model, without sampling."""
