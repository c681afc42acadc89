"""From files and simulations to tables, and from tables to design matrices."""
