"""Places, sensors, and where on earth they are."""
