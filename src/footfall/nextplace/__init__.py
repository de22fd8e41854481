"""Where each visitor goes next."""
