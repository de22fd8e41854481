"""What a search is about, and whether the venue has it."""
