"""One module for each kind of figure. They draw what the stages stored."""
