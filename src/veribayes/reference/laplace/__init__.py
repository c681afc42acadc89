"""Effects in a model that is not normal: a rough normal picture, and quadrature by level."""
