"""Several venues: analysed in one run, and compared."""
