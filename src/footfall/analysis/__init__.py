"""The main job, and the folder it writes."""
