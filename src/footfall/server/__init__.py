"""The HTTP API and the live page over an analysis."""
