"""Parsing a file, within limits of size and nesting."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node as Syntax

from regraft.asg.source import Source, parse

MAX_BYTES = 5_000_000
# Levels of the syntax tree. Python's own parser stops at 200 brackets and 100 indents.
MAX_NESTING = 1000
MAX_INDENTS = 200
TOO_LARGE = f"skipped: larger than {MAX_BYTES // 1_000_000} MB"
_TOO_DEEP = f"skipped: nested more than {MAX_NESTING} levels or {MAX_INDENTS} indents deep"
_DEEP_INDENT = re.compile(rb"\n[ \t]{%d}" % MAX_INDENTS)
_recursing = threading.RLock()


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """To the stated nesting."""
    with _recursing:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 10 * MAX_NESTING)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def parse_or_skip(source: Source) -> Syntax | str:
    """The root of the file's tree, or why the file is skipped."""
    if len(source.data) > MAX_BYTES:
        return TOO_LARGE
    try:
        code = source.code
    except (SyntaxError, UnicodeError, LookupError):
        return "skipped: not text in the encoding that Python would read it in"
    if _indented_too_deeply(code):
        return _TOO_DEEP
    root = parse(code).root_node
    return _TOO_DEEP if _nested_too_deeply(root) else root


def _indented_too_deeply(code: bytes) -> bool:
    """Asked before parsing, because the grammar's scanner keeps its indents in a buffer of fixed size."""
    if not _DEEP_INDENT.search(code):
        return False
    indents: list[int] = []
    for line in filter(bytes.strip, code.split(b"\n")):
        indent = len(line) - len(line.lstrip())
        while indents and indents[-1] >= indent:
            indents.pop()
        indents.append(indent)
        if len(indents) > MAX_INDENTS:
            return True
    return False


def _nested_too_deeply(root: Syntax) -> bool:
    level = [root]
    for room in range(MAX_NESTING, 0, -1):
        level = [child for node in level for child in node.named_children if child.descendant_count >= room]
        if not level:
            return False
    return True
