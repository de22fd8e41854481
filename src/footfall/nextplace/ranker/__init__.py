"""The default method: a small network that scores a short list of candidates."""
