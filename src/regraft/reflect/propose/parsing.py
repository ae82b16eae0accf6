"""Python's own parser, on text that may be anything."""

import ast
import warnings


def parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a bad escape in a string would be printed
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def literal(code: str) -> object:
    """The value of a literal or of its repr, or Ellipsis for anything else."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(code)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return ...
