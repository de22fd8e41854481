"""Other programs' exports, one module each, read as our tables. `catalog` lists them."""
