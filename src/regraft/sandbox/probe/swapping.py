"""Puts an edited function into a process that has already imported the old one, where that is sound."""

from __future__ import annotations
import __future__

import ast
import gc
import linecache
import sys
import threading
import warnings
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import AsyncGeneratorType, CellType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import NamedTuple

from .paths import RepoPaths
from .tracing import Tracer

Swaps = list[tuple[FunctionType, CodeType]]
_FUTURE_FLAGS = __future__.annotations.compiler_flag
_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class Unsound(Exception):
    """Only a new import would show what the edit does."""


class ImportWatcher(Tracer):
    """Notes the code that runs while the tests are collected. What it did then would outlast a swap."""

    def __init__(self, paths: RepoPaths) -> None:
        super().__init__(paths)
        self.ran: set[tuple[str, int, str]] = set()
        self.displaced = False
        self._hook = self._on_call

    def switch(self, on: bool) -> None:
        self.displaced |= self._on and sys.gettrace() is not self._hook
        self._on = on
        sys.settrace(self._hook if on else None)
        threading.settrace(self._hook if on else None)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        self.note(frame.f_code)

    def note(self, code: CodeType) -> None:
        if path := self._paths[code.co_filename]:
            self.ran.add((path, code.co_firstlineno, code.co_name))


class _Definition(NamedTuple):
    """A function that is inside no other."""

    name: str
    classes: tuple[str, ...]
    first: int
    body: int
    last: int


def _definitions(node: ast.AST, lines: list[str], classes: tuple[str, ...] = ()) -> list[_Definition]:
    found = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            body = child.body[0]
            if not lines[body.lineno - 1][: body.col_offset].strip():
                first = min(part.lineno for part in (child, *child.decorator_list))
                found.append(_Definition(child.name, classes, first, body.lineno, child.end_lineno or 0))
        elif not isinstance(child, ast.expr):
            found += _definitions(child, lines, (*classes, child.name) if isinstance(child, ast.ClassDef) else classes)
    return found


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _shared_start(old: list[str], new: list[str]) -> int:
    return next((index for index, (a, b) in enumerate(zip(old, new)) if a != b), min(len(old), len(new)))


def _compile(definition: _Definition, lines: list[str], like: CodeType) -> CodeType:
    """Compiles the function alone, at its own line, inside empty classes of the right names."""
    indent = _indent(lines[0])
    headers = [f"{indent[:depth]}class {name}:" for depth, name in enumerate(definition.classes)]
    headers = headers or (["if 1:"] if indent else [])
    text = "\n" * (definition.first - 1 - len(headers)) + "\n".join([*headers, *lines, ""])
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # The tests' own filters decide what a warning means, at import.
        code: CodeType = compile(text, like.co_filename, "exec", like.co_flags & _FUTURE_FLAGS, dont_inherit=True)
    for name in (*definition.classes, definition.name):
        inner = [const for const in code.co_consts if isinstance(const, CodeType) and const.co_name == name]
        if len(inner) != 1:
            raise Unsound
        code = inner[0]
    return code


def _outside(code: CodeType) -> tuple[object, ...]:
    """What importing code can learn of a function without calling it."""
    documented = FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars))
    return code.co_flags, code.co_freevars, documented.__doc__


def _moved(code: CodeType, lines: int) -> CodeType:
    consts = tuple(_moved(const, lines) if isinstance(const, CodeType) else const for const in code.co_consts)
    return code.replace(co_firstlineno=code.co_firstlineno + lines, co_consts=consts)


class _Module:
    def __init__(self, data: bytes, functions: list[FunctionType], ran: set[tuple[int, str]]) -> None:
        self._lines = decode_source(data).split("\n")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._definitions = _definitions(ast.parse(data), self._lines)
        self._functions, self._ran = functions, ran
        self._live: dict[_Definition, list[FunctionType]] = {}

    def swaps(self, data: bytes) -> Swaps:
        old, new = self._lines, decode_source(data).split("\n")
        start = _shared_start(old, new)
        kept_end = _shared_start(old[: start - 1 : -1], new[: start - 1 : -1]) if start else 0
        end, growth = len(old) - kept_end, len(new) - len(old)
        definition = next((d for d in self._definitions if d.body - 1 <= start and end <= d.last), None)
        if not definition:
            raise Unsound
        depth = len(_indent(old[definition.first - 1]))
        if any(line.strip() and len(_indent(line)) <= depth for line in new[start : end + growth]):
            raise Unsound
        functions = self._functions_of(definition)
        before = functions[0].__code__
        after = _compile(definition, new[definition.first - 1 : definition.last + growth], before)
        if _outside(after) != _outside(before):
            raise Unsound
        below = [f for f in self._functions if f.__code__.co_firstlineno > definition.last] if growth else []
        return [(f, after) for f in functions] + [(f, _moved(f.__code__, growth)) for f in below]

    def _functions_of(self, definition: _Definition) -> list[FunctionType]:
        if definition not in self._live:
            self._live[definition] = []
            place = (definition.first, definition.name)
            functions = [f for f in self._functions if (f.__code__.co_firstlineno, f.__code__.co_name) == place]
            if functions and place not in self._ran:
                # A decorator may have compiled the function again, with additions of its own.
                written = _compile(
                    definition, self._lines[definition.first - 1 : definition.last], functions[0].__code__
                )
                if all(f.__code__.co_names == written.co_names for f in functions):
                    self._live[definition] = functions
        if not self._live[definition]:
            raise Unsound
        return self._live[definition]


class Swapper:
    """Made when collection ends, while the files on disk are still those that were imported."""

    def __init__(self, paths: RepoPaths, watcher: ImportWatcher, preloaded: set[str]) -> None:
        self._root = Path(paths.root)
        self._functions: dict[str, list[FunctionType]] = {}
        for thing in gc.get_objects():
            if type(thing) is FunctionType and (path := paths[thing.__code__.co_filename]):
                self._functions.setdefault(path, []).append(thing)
            elif type(thing) in _SUSPENDED:
                watcher.note(getattr(thing, _SUSPENDED[type(thing)]))
        self._ran = watcher.ran
        self._imported = preloaded | {path for path, _, _ in watcher.ran}
        plain = {path for path, loader in loaded_files(paths).items() if loader is SourceFileLoader} - preloaded
        self._sources = {path: (self._root / path).read_bytes() for path in plain if (self._root / path).is_file()}
        self._modules: dict[str, _Module] = {}

    def plan(self, changed: list[str]) -> Swaps | None:
        """None unless swapping gives what a new import of the changed files would."""
        try:
            return [swap for path in changed for swap in self._swaps(path)]
        except (Unsound, SyntaxError, ValueError, RecursionError, MemoryError):
            return None

    def _swaps(self, path: str) -> Swaps:
        data = (self._root / path).read_bytes()
        if path not in self._imported:
            compile(data, path, "exec", dont_inherit=True)
            return []  # A test that imports it reads it from disk.
        if path not in self._sources:
            raise Unsound
        if path not in self._modules:
            ran = {(line, name) for file, line, name in self._ran if file == path}
            self._modules[path] = _Module(self._sources[path], self._functions.get(path, []), ran)
        return self._modules[path].swaps(data)


def swap(swaps: Swaps) -> None:
    for function, code in swaps:
        function.__code__ = code
        linecache.cache.pop(code.co_filename, None)


def loaded_files(paths: RepoPaths) -> dict[str, type]:
    """The repo's imported modules, with the kind of loader that each had."""
    # Asking a lazy module for an attribute would import it.
    scopes = [object.__getattribute__(m, "__dict__") for m in list(sys.modules.values()) if isinstance(m, type(sys))]
    files = ((paths[str(scope.get("__file__"))], scope.get("__loader__")) for scope in scopes)
    return {path: type(loader) for path, loader in files if path}
