"""A value that was worked out and then dropped, or worked out twice."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.syntax import parts, text, walk
from regraft.reflect.propose.search.site import Mutation, Site, swap


def mutations(site: Site) -> Iterator[Mutation]:
    for statement in site.find("expression_statement"):
        if statement.children[0].type == "call":
            yield from _assigned_back(site, statement)
            yield from _used_next(site, statement)
    yield from _unread(site)


def _assigned_back(site: Site, statement: Syntax) -> Iterator[Mutation]:
    """As for `text.strip()` and `sorted(items)`, which change nothing."""
    callee, arguments = statement.children[0].children
    subjects = [callee.children[0]] if callee.type == "attribute" else parts(arguments)[:1]
    for name in map(text, subjects):
        if name in site.locals:
            yield swap(statement, f"{name} = {text(statement)}", 0.3)


def _used_next(site: Site, statement: Syntax) -> Iterator[Mutation]:
    following = statement.next_named_sibling
    if not following or "result" in site.locals:
        return
    for none in (node for node in walk(following) if node.type == "none"):
        between = site.source.code[statement.start_byte : none.start_byte].decode()
        summary = f"use the result of `{text(statement)[:60]}` in place of None"
        yield Mutation(statement.start_byte, none.end_byte, f"result = {between}result", summary, 0.4)


def _unread(site: Site) -> Iterator[Mutation]:
    """A variable that nothing reads, in place of a later call of the function that made it."""
    uses = Counter(text(node) for node in walk(site.root) if node.type == "identifier")
    for assignment in site.find("assignment"):
        name, value = text(assignment.children[0]), assignment.children[-1]
        if uses[name] != 1 or value.type != "call":
            continue
        for call in site.find("call"):
            if call.start_byte > value.end_byte and text(call.children[0]) == text(value.children[0]):
                yield swap(call, name, 0.6)
