"""Web analytics for physical places."""
