"""What to show first, right now."""
