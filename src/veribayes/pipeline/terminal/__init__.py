"""What a run prints: its jobs on standard error, and what it found on standard output."""
