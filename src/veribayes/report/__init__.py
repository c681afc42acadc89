"""The report and its tables, from stored results. No number in them is typed by hand."""
