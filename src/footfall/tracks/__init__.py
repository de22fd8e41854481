"""Positions in time: tracks, their sampling and noise, and stops."""
