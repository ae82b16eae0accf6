"""What the code is: its bytes, its graph, and surgery on both. Runs no code of the repo."""
