"""The arrays behind the figures. Their size does not grow with the rows."""
