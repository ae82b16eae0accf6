"""A source file, seen as clean UTF-8 whatever its encoding and line endings, and edited without disturbing them."""

import io
import re
import tokenize
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import decode_source
from itertools import accumulate

import tree_sitter_python
from msgspec import Struct
from tree_sitter import Language, Parser, Tree

PYTHON = Language(tree_sitter_python.language())
_BOM = b"\xef\xbb\xbf"
_FIRST_INDENT = re.compile(rb"^(?:async def|def|class|if|for|while|with|try)\b.*:[ \t]*\n+([ \t]+)\S", re.MULTILINE)


def parse(code: bytes) -> Tree:
    return Parser(PYTHON).parse(code)


class Edit(Struct, frozen=True, order=True, tag=True):
    """Put `text` in place of bytes `start` to `end` of a file's `Source.code`. A file that is not there is created."""

    file: str
    start: int
    end: int
    text: str

    def touches(self, other: "Edit") -> bool:
        return self.file == other.file and self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Source:
    """`data` is the file as it is on disk. Every offset in regraft counts bytes of `code`."""

    path: str
    data: bytes
    # False for a file that is yet to be created, or has been deleted. It reads as empty.
    exists: bool = True

    @staticmethod
    def of(path: str, saved: bytes | None) -> "Source":
        return Source(path, saved or b"", saved is not None)

    @property
    def saved(self) -> bytes | None:
        return self.data if self.exists else None

    @cached_property
    def code(self) -> bytes:
        """UTF-8 with LF endings and no BOM. Raises SyntaxError or UnicodeError where Python could not read the file."""
        return decode_source(self.data).encode()

    @cached_property
    def tree(self) -> Tree:
        return parse(self.code)

    @cached_property
    def indent(self) -> str:
        """One level of indentation, in the file's style."""
        found = _FIRST_INDENT.search(self.code)
        return found[1].decode() if found else "    "

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, io.BytesIO(self.code[: self.code.rfind(b"\n") + 1])))]

    @cached_property
    def line_of(self) -> Callable[[int], int]:
        """The line (from 1) that holds an offset. Not a method, since it is called for each node and edge."""
        return partial(bisect_right, self._line_starts)

    def line_start(self, line: int) -> int:
        """The offset at which a line (from 1) starts, or the end of the code for a line past it."""
        return self._line_starts[line - 1] if line <= len(self._line_starts) else len(self.code)

    def lines(self, first: int, last: int) -> str:
        return self.code[self.line_start(first) : self.line_start(last + 1)].decode()

    def edited(self, edits: Iterable[Edit]) -> "Source":
        """Raises ValueError if edits overlap, or hold text that the file's encoding cannot."""
        encoding = tokenize.detect_encoding(io.BytesIO(self.data).readline)[0].removesuffix("-sig")
        saved_lines = self.data.removeprefix(_BOM).splitlines(keepends=True)
        saved_starts = list(accumulate(map(len, saved_lines), initial=len(_BOM) * self.data.startswith(_BOM)))

        def saved_offset(offset: int) -> int:
            line = self.line_of(offset)
            return saved_starts[line - 1] + len(self.code[self.line_start(line) : offset].decode().encode(encoding))

        pieces, done = [], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            start = saved_offset(edit.start)
            if start < done:
                raise ValueError(f"edits overlap in {self.path}")
            newline = _nearest_newline(saved_lines, self.line_of(edit.start))
            pieces += [self.data[done:start], edit.text.encode(encoding).replace(b"\n", newline)]
            done = saved_offset(edit.end)
        return Source(self.path, b"".join([*pieces, self.data[done:]]))


def _nearest_newline(saved_lines: list[bytes], line: int) -> bytes:
    endings = (text[len(text.rstrip(b"\r\n")) :] for text in reversed(saved_lines[:line]))
    return next(filter(None, endings), b"\n")
