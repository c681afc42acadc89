"""One module for each kind of job. Its `run` reads files, calls the library and writes files."""
