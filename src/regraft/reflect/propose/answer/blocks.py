"""The code in an answer, without the thinking and the prose around it."""

import re

from regraft.asg.surgery import reindent
from regraft.errors import RegraftError
from regraft.reflect.model.protocol import Reply
from regraft.reflect.propose.parsing import parsed
from regraft.reflect.propose.prompt.lines import logical_lines

_THINKING = re.compile(r"\A.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*\Z", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*([\w+-]*)[^\n`]*\n(.*?)(^[ \t]*\1[`~]*[ \t]*$|\Z)", re.DOTALL | re.M)
_CODE_START = re.compile(r"^[ \t]*(?:@\w|def \w|async def \w|class \w+[(:]|import \w|from \S+ import )", re.MULTILINE)


def moved(code: str, indent: str, unit: str) -> str:
    """The code at another indentation, or nothing if it is too broken to move."""
    try:
        return reindent(code, indent, unit)
    except RegraftError:
        return ""


def code_blocks(reply: Reply) -> list[str]:
    """Each block of Python that parses, moved to column zero. The last comes first: it is the model's conclusion."""
    text = _without_thinking(reply.text.replace("\r\n", "\n"))
    fences = list(_FENCED.finditer(text))
    found = [(f[3], bool(f[4])) for f in fences if f[2].lower() in ("", "py", "python", "python3")]
    blocks = []
    for code, closed in found if fences else [(_unfenced(text), False)]:
        code = _at_column_zero(code if closed or reply.ending == "whole" else _without_last_statement(code))
        if _is_code(code):
            blocks.append(code)
    return blocks[::-1]


def _without_thinking(text: str) -> str:
    """A tag inside a block of code that comes first is part of that code."""
    return text if text.lstrip().startswith("```") else _THINKING.sub("", text)


def _at_column_zero(code: str) -> str:
    return moved(code, "", "    ").rstrip() + "\n"


def _unfenced(text: str) -> str:
    """From the first line that looks like code, the most that parses."""
    if _is_code(text) or not (start := _CODE_START.search(text)):
        return text
    rows = text[start.start() :].split("\n")
    ends = [index for index, row in enumerate(rows) if index and row[:1].strip()][:50]
    longest_first = ("\n".join(rows[:end]) for end in [len(rows), *reversed(ends)])
    return next((code for code in longest_first if _is_code(code)), "")


def _is_code(text: str) -> bool:
    tree = parsed(_at_column_zero(text))
    return bool(tree and tree.body)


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
