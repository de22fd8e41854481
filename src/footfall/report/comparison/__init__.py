"""The report that compares venues, drawn from tables that hold only what may be shown."""
