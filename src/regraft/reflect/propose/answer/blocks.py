"""The code in an answer, without the thinking and the prose around it."""

import re
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent

from markdown_it import MarkdownIt
from tree_sitter import Node as Syntax

from regraft.asg.lines import TOKEN, logical_lines
from regraft.asg.source import Source, parse
from regraft.asg.surgery import reindent
from regraft.errors import RegraftError
from regraft.reflect.model.protocol import Reply

_THINKING = re.compile(r"\A.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*\Z", re.DOTALL)
_END_TOKENS = re.compile(r"(?:<\|\w+\|>|</s>|<end_of_turn>|<eos>)\s*\Z")
_CODE_START = re.compile(r"^[ \t]*(?:@\w|def \w|async def \w|class \w+[(:]|import \w|from \S+ import )", re.MULTILINE)
_PYTHON = re.compile(r"(py|python3?)\b|\S*\.py\b|$", re.IGNORECASE)
_PATH = re.compile(r"[\w./-]*\w\.py\b")
# Models indent fences as they please, and put tags around them.
_MARKDOWN = MarkdownIt("commonmark").disable(["code", "html_block", "inline"])
# An answer with more blocks than this is a model that repeats itself.
_MOST_BLOCKS = 40


@dataclass(frozen=True)
class Block:
    """Code, moved to column zero."""

    code: str
    # The text between it and the block before.
    prose: str = ""
    # What follows its opening fence.
    info: str = ""

    @cached_property
    def source(self) -> Source:
        # A comment in the code must not be taken for its encoding.
        return Source("", b"\n\n" + self.code.encode(errors="replace"))

    @property
    def root(self) -> Syntax:
        return self.source.tree.root_node

    @property
    def title(self) -> str:
        """The path in its fence, or in a comment on its first line."""
        first = self.code.lstrip("\n").partition("\n")[0]
        found = _PATH.search(f"{self.info} {first if first.startswith('#') else ''}")
        return found[0] if found else ""

    @property
    def paths(self) -> list[str]:
        """Every path that may be its own, the likeliest first."""
        return [path.removeprefix("./") for path in (self.title, *reversed(_PATH.findall(self.prose))) if path]


def moved(code: str, indent: str, unit: str) -> str:
    """The code at another indentation, or nothing if it is too broken to move."""
    try:
        return reindent(code, indent, unit)
    except RegraftError:
        return ""


def spoken(reply: Reply) -> str:
    """The answer less its thinking. A tag inside a block of code that comes first is part of that code."""
    text = _END_TOKENS.sub("", reply.text.replace("\r\n", "\n").replace("\r", "\n"))
    return text if text.lstrip().startswith("```") else _THINKING.sub("", text)


def code_blocks(reply: Reply) -> list[Block]:
    """Those of Python, in order. Whether they are valid is for the repo's interpreter to say."""
    text, blocks = spoken(reply), list[Block]()
    rows = text.split("\n")
    is_fenced = False
    while len(blocks) < _MOST_BLOCKS and (fence := _first_fence(rows)):
        is_fenced = True
        code = fence.code if fence.is_closed or reply.ending == "whole" else _without_last_statement(fence.code)
        if _PYTHON.match(fence.info):
            blocks.append(Block(_at_column_zero(code), "\n".join(rows[: fence.start]), fence.info))
        rows = rows[fence.end :]
    if not is_fenced:
        code = _unfenced(text)
        blocks.append(Block(_at_column_zero(code if reply.ending == "whole" else _without_last_statement(code))))
    return [block for block in blocks if block.code.strip()]


@dataclass(frozen=True)
class _Fence:
    info: str
    code: str
    # Its rows, from 0, with the fences.
    start: int
    end: int
    is_closed: bool


def _first_fence(rows: list[str]) -> _Fence | None:
    token = next((token for token in _MARKDOWN.parse("\n".join(rows)) if token.type == "fence"), None)
    if token is None or token.map is None:
        return None
    (start, end), info = token.map, token.info.strip()
    ends = [index + 1 for index, row in enumerate(rows) if index > start and row.strip(" \t>") == token.markup]
    if end in ends and _ends_in_a_string(token.content):
        # To Markdown a fence inside a string closes the block. The code goes on to the first one outside it.
        for later in ends:
            code = "\n".join(rows[start + 1 : later - 1]) + "\n"
            if not _ends_in_a_string(code):
                return _Fence(info, code, start, later, True)
    return _Fence(info, token.content, start, end, end > start + 1 and token.markup in rows[end - 1])


def _ends_in_a_string(code: str) -> bool:
    *_, last = TOKEN.finditer(code + "\n")
    return last.lastgroup == "string"


def _at_column_zero(code: str) -> str:
    return (moved(code, "", "    ") or dedent(code)).rstrip() + "\n"


def _unfenced(text: str) -> str:
    """From the first line that looks like code, the most that parses."""
    if _is_code(text):
        return text
    if not (start := _CODE_START.search(text)):
        return ""
    rows = text[start.start() :].split("\n")
    ends = [index for index, row in enumerate(rows) if index and row[:1].strip()][:50]
    longest_first = ("\n".join(rows[:end]) for end in [len(rows), *reversed(ends)])
    return next((code for code in longest_first if _is_code(code)), "")


def _is_code(text: str) -> bool:
    root = parse(_at_column_zero(text).encode(errors="replace")).root_node
    return bool(root.children) and not root.has_error


def _without_last_statement(code: str) -> str:
    """A function that was cut short may still parse. Only one with more code after it is known to be whole."""
    lines = logical_lines(code)
    outermost = [line for line in lines if line.depth <= lines[0].depth]
    in_class = bool(outermost) and outermost[-1].word == "class"
    body = [line for line in lines if in_class and line.first > outermost[-1].first]
    members = [line for line in body if line.depth == body[0].depth]
    starts = members if len(members) > 1 else outermost
    while len(starts) > 1 and starts[-2].code.startswith("@"):
        starts.pop()
    return "\n".join(code.split("\n")[: starts[-1].first - 1]) + "\n" if starts else ""


def indented(code: str, margin: str, unit: str) -> str:
    """Empty for an answer that ends inside a string or a bracket."""
    try:
        return reindent(code, margin, unit)
    except RegraftError:
        return ""
