"""The edits that turn a release into a case."""

import ast
import re
from itertools import takewhile
from pathlib import Path

from benchmarks.corpus.manifest import Json
from benchmarks.corpus.tree import PROTECTED, Tree

Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom


def functions(node: ast.AST, prefix: str = "") -> dict[str, Function]:
    """Functions and methods by qualified name; the last definition wins."""
    found: dict[str, Function] = {}
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            found[prefix + child.name] = child
        elif isinstance(child, ast.ClassDef):
            found |= functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            found |= functions(child, prefix)
    return found


def span(node: ast.stmt) -> slice:
    """The lines of a statement, decorators included."""
    first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
    return slice(first - 1, node.end_lineno)


def splice(source: bytes, old_source: bytes, qualnames: list[str]) -> bytes:
    for qualname in qualnames:
        new, old = (functions(ast.parse(text))[qualname] for text in (source, old_source))
        lines = source.splitlines(True)
        lines[span(new)] = old_source.splitlines(True)[span(old)]
        source = b"".join(lines)
    return source


def edit_file(source: bytes, edit: Json) -> bytes:
    """Apply delete-function, remove-import, hoist-import or add-import."""
    module, lines, symbol = ast.parse(source), source.splitlines(True), edit["symbol"]
    if edit["operation"] == "delete-function":
        where = span(functions(module)[symbol])
        del lines[where]
        while where.start < len(lines) and not lines[where.start].strip():
            del lines[where.start]
        return b"".join(lines)
    *_, top = takewhile(lambda n: isinstance(n, Import | ast.Expr), module.body)
    if edit["operation"] == "add-import":
        lines.insert(span(top).stop, f"from {edit['module']} import {symbol}\n".encode())
        return b"".join(lines)
    node = next(n for n in ast.walk(module) if isinstance(n, Import) and n.lineno == edit["line"])
    if edit["operation"] == "hoist-import":
        del lines[span(node)]
        lines.insert(span(top).stop, f"{ast.unparse(node)}\n".encode())
    else:
        node.names = [alias for alias in node.names if (alias.asname or alias.name) != symbol]
        lines[span(node)] = [f"{ast.unparse(node)}\n".encode()] if node.names else []
    return b"".join(lines)


def occurrences(path: str, source: bytes, edit: Json) -> list[tuple[int, int]]:
    """Each (line, byte column) in one file at which a rename applies."""
    module, symbol = ast.parse(source), edit["symbol"]
    word, lines = re.compile(rf"\b{symbol}\b".encode()), enumerate(source.splitlines(), 1)
    words = [(number, m.start()) for number, line in lines for m in word.finditer(line)]
    if edit["operation"] == "rename-symbol":
        return words
    if edit["operation"] == "rename-module":
        imports = (n for n in ast.walk(module) if isinstance(n, ast.ImportFrom))
        ours = (n for n in imports if symbol in (n.module or "").split("."))
        return [min(w for w in words if w[0] == n.lineno) for n in ours]
    name = edit["function"].split(".")[-1]  # rename-parameter: the callers, then the body
    calls = (n for n in ast.walk(module) if isinstance(n, ast.Call))
    keywords = (k for c in calls if ast.unparse(c.func).split(".")[-1] == name for k in c.keywords)
    body = ast.walk(functions(module)[edit["function"]]) if path == edit["file"] else ()
    names = (n for n in body if isinstance(n, ast.Name | ast.arg))
    places = {(n.lineno, n.col_offset) for group in (keywords, names) for n in group}
    return [w for w in words if w in places]


def rename(tree: Tree, package: Json, edit: Json, left_behind: list[Json]) -> Tree:
    """Rename a symbol, module or parameter everywhere but on the lines left behind."""
    tree, old, new = dict(tree), edit["symbol"].encode(), edit["new_name"].encode()
    for path, source in tree.items():
        ours = path.startswith(package["source_dir"] + "/") and path.endswith(".py")
        if ours and not PROTECTED.search(path):
            lines = source.splitlines(True)
            for number, column in reversed(occurrences(path, source, edit)):
                if {"file": path, "line": number} not in left_behind:
                    line = lines[number - 1]
                    lines[number - 1] = line[:column] + new + line[column + len(old) :]
            tree[path] = b"".join(lines)
    if edit["operation"] == "rename-module":
        tree[Path(edit["file"]).with_stem(edit["new_name"]).as_posix()] = tree.pop(edit["file"])
    return tree
