"""Code that should not be there: a call around a value, one part of a condition, or an `if` around its body."""

from collections.abc import Iterator

from regraft.asg.syntax import parts, text
from regraft.reflect.propose.answer.blocks import moved
from regraft.reflect.propose.search.site import Mutation, Site, operand, swap


def mutations(site: Site) -> Iterator[Mutation]:
    yield from _calls(site)
    for node in site.find("boolean_operator"):
        for side in parts(node):
            yield swap(node, text(side), 0.2)
    yield from _ifs(site)


def _calls(site: Site) -> Iterator[Mutation]:
    for call in site.find("call"):
        callee, arguments = call.children
        if arguments.type != "argument_list" or not call.parent or call.parent.type == "expression_statement":
            continue
        given = parts(arguments)
        if len(given) == 1 and given[0].type not in ("keyword_argument", "list_splat", "dictionary_splat"):
            yield swap(call, operand(given[0]), 0.15)
        elif not given and callee.type == "attribute" and text(callee.children[0]) != "self":
            yield swap(call, text(callee.children[0]), 0.12)


def _ifs(site: Site) -> Iterator[Mutation]:
    """Only one that the failing test did not enter."""
    ran = site.situation.outcome.trace.lines.get(site.situation.failing[0].id, {}).get(site.source.path, ())
    for statement in site.find("if_statement"):
        body, indent = parts(statement)[-1], site.indent_of(statement)
        first, last = body.start_point.row + 1, body.end_point.row + 1
        if body.type != "block" or indent is None or first in ran or site.indent_of(body) is None:
            continue
        unwrapped = moved(site.source.lines(first, last), indent, site.source.indent).strip()
        summary = f"do without `if {text(parts(statement)[0])[:60]}`"
        yield Mutation(statement.start_byte, statement.end_byte, unwrapped, summary, 0.15)
