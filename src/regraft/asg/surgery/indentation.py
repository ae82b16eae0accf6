"""Moving code to another depth, and into another file's style."""

import io
import tokenize

from regraft.errors import RegraftError

_LAYOUT = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def leading(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def reindent(text: str, indent: str, unit: str) -> str:
    """The text with its first statement at `indent`, and `unit` for each level. Lines inside strings stay as is."""
    lines = text.split("\n")
    depths, quoted = _structure(text)
    base, step = _style(lines, depths)
    top = next(iter(depths.values()), 0)
    if any(depth < top for depth in depths.values()):
        raise RegraftError("The code is indented less than its first line.")
    restyle = step not in ("", unit)
    for row, line in enumerate(lines):
        if row in quoted or not line.strip() or not line.startswith(base):
            continue
        inner = leading(line).removeprefix(base)
        if restyle:
            inner = unit * (depths[row] - top) if row in depths else inner.replace(step, unit)
        lines[row] = indent + inner + line.lstrip(" \t")
    return "\n".join(lines)


def unit_of(text: str) -> str:
    """One level of indentation in this code, or "" if it has only one level."""
    return _style(text.split("\n"), _structure(text)[0])[1]


def _style(lines: list[str], depths: dict[int, int]) -> tuple[str, str]:
    margins = [leading(lines[row]) for row in depths] or [""]
    return margins[0], next((margin.removeprefix(margins[0]) for margin in margins if margin != margins[0]), "")


def _structure(text: str) -> tuple[dict[int, int], set[int]]:
    """The depth of each row (from 0) that starts a statement, and the rows that start inside a string."""
    depths: dict[int, int] = {}
    quoted: set[int] = set()
    depth, at_start = 0, True
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            depth += (token.type == tokenize.INDENT) - (token.type == tokenize.DEDENT)
            quoted.update(range(token.start[0], token.end[0]))
            if token.type not in _LAYOUT:
                if at_start:
                    depths[token.start[0] - 1] = depth
                at_start = token.type == tokenize.NEWLINE
    except (tokenize.TokenError, SyntaxError) as error:
        raise RegraftError(f"The code is not valid Python: {error.args[0]}.") from error
    return depths, quoted
