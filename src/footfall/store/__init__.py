"""What is kept on disk: analysis folders, models, and the key that hashes ids."""
