"""One module for each family of figures. They draw what the stages stored."""
