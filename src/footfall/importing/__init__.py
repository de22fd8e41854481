"""Looking at exports, and writing them out as our tables."""
