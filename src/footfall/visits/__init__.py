"""From the rows of a log to visits and stays."""
