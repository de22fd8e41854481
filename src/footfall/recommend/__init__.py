"""Recommendation in context: what suits this visit, rather than this visitor's average."""
