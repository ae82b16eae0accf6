"""Logical lines of code that need not parse: a broken file, or a statement that a model is still writing."""

import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword

from msgspec import Struct
from tree_sitter import Node as Syntax

from regraft.asg import syntax
from regraft.asg.source import parse

TOKEN = re.compile(
    r"""(?P<string>\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\\?\Z)|'''(?:\\.|[^\\])*?(?:'''|\\?\Z)
                  |"(?:\\.|[^\\"\n])*"?|'(?:\\.|[^\\'\n])*'?)
       |(?P<comment>\#[^\n]*)|(?P<newline>\n)|(?P<space>(?:[ \t\f]|\\\n)+)|\w+|.""",
    re.VERBOSE | re.DOTALL,
)
# No expression holds these, so a bracket that is open before one was never closed.
_NEW_STATEMENT = re.compile(r"\s*(def|class|return|import|while|try|raise|with)\b")
_DOCSTRING = re.compile(r"[rRuU]?(\"\"\"|'''|\"|')(?:\\.|(?!\1)[^\\])*\1", re.DOTALL)


class Line(Struct, frozen=True):
    """A simple statement or the header of a block, on the physical lines `first` to `last`."""

    first: int
    last: int
    indent: str
    code: str
    # The comment at its end, with the space before it.
    comment: str
    # The same for two lines that differ only in spacing, quotes, comments and trailing commas.
    key: str
    # False if the text ended before the line did.
    closed: bool

    @property
    def text(self) -> str:
        return self.indent + self.code

    @property
    def depth(self) -> int:
        return len(self.indent.expandtabs())

    @property
    def word(self) -> str:
        return re.split(r"\W", self.code, maxsplit=1)[0]

    @property
    def opens_block(self) -> bool:
        return self.code.endswith(":")

    @property
    def leaves(self) -> bool:
        """Whether nothing after it in its block can run."""
        return self.word in ("return", "raise", "continue", "break")

    def has_role_of(self, other: "Line") -> bool:
        """Both start with one keyword, or assign to one target."""
        if iskeyword(other.word):
            return self.word == other.word
        return self.key.partition(" = ")[0] == other.key.partition(" = ")[0]

    @property
    def is_docstring(self) -> bool:
        return bool(_DOCSTRING.fullmatch(self.code))

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)


def logical_lines(text: str, first: int = 1) -> list[Line]:
    lines, counted = [], 0
    for tokens, end in _runs(text):
        start, stop = tokens[0].start(), tokens[-1].end()
        first, counted = first + text.count("\n", counted, start), start
        code, indent = text[start:stop], text[text.rfind("\n", 0, start) + 1 : start]
        comment = text[stop:end].rstrip() if text[stop:end].lstrip(" \t").startswith("#") else ""
        lines.append(Line(first, first + code.count("\n"), indent, code, comment, _key(tokens), end < len(text)))
    return lines


def bare_signature(line: Line) -> str:
    """A function's header on one line and without annotations. Empty for any other line."""
    if line.word not in ("def", "async") or not line.opens_block:
        return ""
    function = parse(f"{line.code} ...".encode()).root_node.children[0]
    listed = function.child_by_field_name("parameters")
    if listed is None or function.has_error:
        return ""
    header = " ".join(function.text[: listed.start_byte].decode().split()) if function.text else ""
    return f"{header}({', '.join(map(_bare_parameter, syntax.parts(listed)))}):"


def _bare_parameter(parameter: Syntax) -> str:
    name = syntax.text(parameter.children[0] if parameter.type.endswith("_parameter") else parameter)
    default = parameter.child_by_field_name("value")
    return f"{name}={syntax.text(default)}" if default else name


def block_end(lines: Sequence[Line], index: int) -> int:
    """The index just past the statement that starts at `index`, with its body and all its clauses."""
    depth = lines[index].depth
    for end in range(index + 1, len(lines)):
        joined = is_clause(lines[end]) or lines[end - 1].code.startswith("@")
        if lines[end].depth < depth or (lines[end].depth == depth and not joined):
            return end
    return len(lines)


def is_clause(line: Line) -> bool:
    return line.word in ("elif", "else", "except", "finally")


def headers_of(lines: Sequence[Line], index: int) -> list[int]:
    """The lines that this one depends on, innermost first: its blocks' headers and their earlier clauses."""
    found, inner = [], lines[index]
    for outer in reversed(range(index)):
        if lines[outer].depth < inner.depth or (lines[outer].depth == inner.depth and is_clause(inner)):
            found.append(outer)
            inner = lines[outer]
    return found


def _runs(text: str) -> Iterator[tuple[list[re.Match[str]], int]]:
    """The tokens of each logical line, and where its newline is."""
    tokens: list[re.Match[str]] = []
    brackets = 0
    for token in TOKEN.finditer(text):
        if token.lastgroup == "newline":
            if tokens and (brackets <= 0 or _NEW_STATEMENT.match(text, token.end())):
                yield tokens, token.start()
                tokens, brackets = [], 0
        elif token.lastgroup not in ("comment", "space"):
            tokens.append(token)
            brackets += (token[0] in "([{") - (token[0] in ")]}")
    if tokens:
        yield tokens, len(text)


def _key(tokens: Sequence[re.Match[str]]) -> str:
    words = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.lastgroup == "string":
            words.append(re.sub(r"\n[ \t]*", "\n", re.sub(r"\A'+|'+\Z", lambda found: '"' * len(found[0]), token[0])))
        elif not (token[0] == "," and following and following[0] in ")]}" and following.start() > token.end()):
            words.append(token[0])
    return " ".join(words)
