"""What suits this visit."""
