"""One visitor's rights: to see what is stored of them, and to have it erased."""
