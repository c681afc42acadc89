"""What a model is: its formula, design, parameters, priors and family."""
