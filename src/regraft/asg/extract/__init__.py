"""One file in, its facts out. Nothing here knows of any other file."""
