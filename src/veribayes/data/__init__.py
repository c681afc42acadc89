"""From a table and a formula to design columns, and their reduction to a triangle."""
