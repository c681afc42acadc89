"""What a run prints: a line for each job on standard error, and what it found on standard output."""
