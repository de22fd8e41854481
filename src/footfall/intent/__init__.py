"""Which visits mean to buy, and what visitors look for."""
