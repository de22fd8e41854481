"""What is kept on disk: analysis folders, models, live events, and the key that hashes ids."""
