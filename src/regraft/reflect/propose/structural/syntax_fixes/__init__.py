"""The usual slips of syntax, and the mends to try for each, near where the interpreter complains."""
