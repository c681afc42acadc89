"""What any posterior answers, whether it is exact, a reference or draws."""
