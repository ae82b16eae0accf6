"""A missing `return`, the other way out of a loop, two statements in the wrong order, or one too many."""

from collections.abc import Iterator
from itertools import pairwise

from regraft.asg.syntax import docstring, parts, text, walk
from regraft.reflect.propose.search.site import Mutation, Site, swap


def mutations(site: Site) -> Iterator[Mutation]:
    for node in site.find("break_statement", "continue_statement"):
        yield swap(node, "continue" if node.type == "break_statement" else "break", 0.5)
    if site.root.type != "function_definition":
        return
    yield from _returns(site)
    simple = site.find("expression_statement")
    for block in (node for node in walk(site.root) if node.type == "block"):
        for first, second in pairwise(part for part in parts(block) if part != docstring(site.root)):
            if first in simple and second in simple and (indent := site.indent_of(first)) == site.indent_of(second):
                between = site.source.code[first.end_byte : second.start_byte].decode()
                if between == f"\n{indent}":
                    exchanged = text(second) + between + text(first)
                    yield Mutation(first.start_byte, second.end_byte, exchanged, "exchange two statements", 0.1)
            if first in simple:
                summary = f"delete `{text(first).splitlines()[0][:60]}`"
                yield Mutation(first.start_byte, second.start_byte, "", summary, 0.05)


def _returns(site: Site) -> Iterator[Mutation]:
    gave_none = any(call.returned == "None" for call in site.situation.calls)
    if not (gave_none and (None in site.compared or "None" in site.failure.message)):
        return
    for statement in site.find("expression_statement"):
        is_last = statement.parent and parts(statement.parent)[-1] == statement
        if is_last and "assignment" not in statement.children[0].type:
            yield swap(statement, f"return {text(statement)}", 0.6)
    last = parts(parts(site.root)[-1])[-1]
    if last.type != "return_statement" and (indent := site.indent_of(last)) is not None:
        end = site.source.code.find(b"\n", last.end_byte)
        at = end if end >= 0 else len(site.source.code)
        for name in (*site.locals, "self"):
            yield Mutation(at, at, f"\n{indent}return {name}", f"add `return {name}`", 0.5)
