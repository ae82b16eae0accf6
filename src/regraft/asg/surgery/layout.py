"""Edits that put in and take out statements, and keep the spacing round them."""

from collections.abc import Collection
from itertools import takewhile

from tree_sitter import Node as Syntax

from regraft.asg.patch import Edits, replace_lines
from regraft.asg.source import Edit, Source, parse
from regraft.asg.surgery.indentation import leading, reindent
from regraft.asg.syntax import docstring, parts
from regraft.errors import RegraftError


def first_line(syntax: Syntax) -> int:
    return syntax.start_point.row + 1


def last_line(syntax: Syntax) -> int:
    return syntax.end_point.row + 1


def statement_of(syntax: Syntax) -> Syntax:
    """The innermost statement that holds this node, with its decorators."""
    while syntax.parent and syntax.parent.type not in ("block", "module"):
        syntax = syntax.parent
    return syntax


def replaced(source: Source, syntax: Syntax, text: str) -> Edit:
    return Edit(source.path, syntax.start_byte, syntax.end_byte, text)


def indent_at(source: Source, syntax: Syntax) -> str:
    return leading(source.lines(first_line(syntax), first_line(syntax)))


def starts_line(source: Source, syntax: Syntax) -> bool:
    return not source.code[source.line_start(first_line(syntax)) : syntax.start_byte].strip()


def owns_lines(source: Source, syntax: Syntax) -> bool:
    """Whether no other code shares its lines."""
    rest = source.code[syntax.end_byte : source.line_start(last_line(syntax) + 1)].strip(b"; \t\n")
    return starts_line(source, syntax) and rest[:1] in (b"", b"#")


def fitted(text: str, indent: str, unit: str) -> str:
    """Statements given as text, ready to stand at `indent`, without a last newline."""
    text = text.replace("\r\n", "\n").rstrip()
    root = parse(reindent(text, "", unit).encode()).root_node
    if root.has_error or not parts(root):
        raise RegraftError("The code is not valid Python.")
    return reindent(text, indent, unit).lstrip("\n")


def top_line(source: Source, statement: Syntax) -> int:
    """The statement's first line, or that of the comments that sit right on it."""
    line, prefix = first_line(statement), indent_at(source, statement) + "#"
    while line > 1 and source.lines(line - 1, line - 1).startswith(prefix) and not _is_pinned(source, line - 1):
        line -= 1
    return line


def _is_pinned(source: Source, line: int) -> bool:
    """Whether this line only looks like a comment, or is a shebang or an encoding, which must stay at the top."""
    text, start = source.lines(line, line), source.line_start(line)
    found = source.tree.root_node.descendant_for_byte_range(start + len(leading(text)), start + len(leading(text)) + 1)
    return not found or found.type != "comment" or (line <= 2 and (text.startswith("#!") or "coding" in text))


def blanks_from(source: Source, line: int, step: int = 1) -> int:
    """How many blank lines there are in a row, from this one down, or up with a step of -1."""
    lines = range(line, source.line_of(len(source.code)) if step > 0 else 0, step)
    return len(list(takewhile(lambda at: not source.lines(at, at).strip(), lines)))


def insertion(source: Source, line: int, text: str, above: int = 0, below: int = 0) -> Edit:
    """Put `text` before a line, with at least so many blank lines between it and any code above and below."""
    offset = source.line_start(line)
    line = min(line, source.line_of(offset) + (not source.code.endswith(b"\n")))
    above = max(0, above - blanks_from(source, line - 1, -1)) if source.code[:offset].strip() else 0
    below = max(0, below - blanks_from(source, line)) if source.code[offset:].strip() else 0
    unfinished = source.code[offset - 1 : offset] not in (b"", b"\n") and offset > 0
    return Edit(source.path, offset, offset, "\n" * (above + unfinished) + text + "\n" * (below + 1))


def opening(source: Source, block: Syntax, statements: list[str]) -> Edit:
    """Put simple statements at the start of a block, after any docstring."""
    skipped = docstring(block.parent) if block.parent else None
    first = next((part for part in parts(block) if part != skipped), None)
    if first is None:
        raise RegraftError(f"The block at {source.path}:{first_line(block)} has no code.")
    if not starts_line(source, first):
        return Edit(source.path, first.start_byte, first.start_byte, "".join(f"{line}; " for line in statements))
    text = "\n".join(indent_at(source, first) + line for line in statements)
    return insertion(source, top_line(source, first), text, below=int("import" not in first.type))


def removal(source: Source, statements: Collection[Syntax]) -> list[Edit]:
    """Take statements out. A block that would be empty keeps a `pass`."""
    edits, lines = [], set[int]()
    for statement in statements:
        siblings = parts(statement.parent) if statement.parent and statement.parent.type == "block" else []
        emptied = siblings[:1] == [statement] and all(sibling in statements for sibling in siblings)
        if emptied or not owns_lines(source, statement):
            edits.append(replaced(source, statement, "pass"))
        else:
            lines.update(range(first_line(statement), last_line(statement) + 1))
    for first, last in _runs(source, lines):
        above, below = blanks_from(source, first - 1, -1), blanks_from(source, last + 1)
        before = source.code[: source.line_start(first)].rstrip()
        if not source.code[source.line_start(last + 1) :].strip():
            first -= above
        else:
            last += below if not before or before.endswith(b":") else min(above, below)
        edits.append(Edit(source.path, source.line_start(first), source.line_start(last + 1), ""))
    return edits


def _runs(source: Source, lines: set[int]) -> list[tuple[int, int]]:
    """The lines as ranges, joined where only blank lines lie between."""
    runs: list[tuple[int, int]] = []
    for line in sorted(lines):
        joined = runs and not source.lines(runs[-1][1] + 1, line - 1).strip()
        runs.append((runs.pop()[0] if joined else line, line))
    return runs


def item_removal(source: Source, items: list[Syntax], dropped: Collection[Syntax]) -> list[Edit]:
    """Take some, not all, of the items out of a list with commas."""
    edits = []
    last_kept = max(index for index, item in enumerate(items) if item not in dropped)
    for index, item in enumerate(items):
        if item not in dropped:
            continue
        rest = source.code[item.end_byte : source.line_start(last_line(item) + 1)].lstrip(b", \t")
        if starts_line(source, item) and rest[:1] in (b"\n", b"#"):
            start, end = source.line_start(first_line(item)), source.line_start(last_line(item) + 1)
        elif index < last_kept:
            start, end = item.start_byte, items[index + 1].start_byte
        else:
            start, end = items[index - 1].end_byte, item.end_byte
        edits.append(Edit(source.path, start, end, ""))
    return _merged(edits)


def _merged(removals: list[Edit]) -> list[Edit]:
    merged: list[Edit] = []
    for edit in sorted(removals):
        earlier = merged.pop() if merged and merged[-1].end >= edit.start else edit
        merged.append(Edit(edit.file, earlier.start, max(earlier.end, edit.end), ""))
    return merged


def difference(source: Source, code: str) -> Edits:
    """The edits that turn a file into `code`."""
    old, new = source.code.decode().split("\n"), code.split("\n")
    # Diffing a long file whole is slow, and all but a few lines at each end are the same.
    head = max(0, _shared(old, new) - 2)
    tail = max(0, _shared(old[:head:-1], new[:head:-1]) - 1)
    return replace_lines(source, head + 1, len(old) - tail, "\n".join(new[head : len(new) - tail]) + "\n" * bool(tail))


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
