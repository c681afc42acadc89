"""Where results and caches live, and how they are written and read."""
