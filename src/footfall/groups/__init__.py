"""Who moves together."""
