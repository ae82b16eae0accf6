"""A corrected number, flag or string, from its neighbours or from how far off the test's result was."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from tree_sitter import Node as Syntax

from regraft.asg.syntax import text
from regraft.reflect.propose.parsing import literal
from regraft.reflect.propose.search.site import Mutation, Site, swap

_QUOTED_FIELD = re.compile(rb"'\{([\w.]*)\}'")
_FORMAT_SPEC = re.compile(rb"\{[\w.\[\]()]*(?:![rsa])?:([^{}\s]{1,12})[{}]")


def mutations(site: Site) -> Iterator[Mutation]:
    for node in site.find("true", "false"):
        yield swap(node, "False" if node.type == "true" else "True", 0.6)
    yield from _numbers(site)
    yield from _strings(site)
    yield from _formats(site)


def _numbers(site: Site) -> Iterator[Mutation]:
    named = site.situation.node.kind == "variable"
    for node in site.find("integer", "float"):
        value = literal(text(node))
        if not isinstance(value, int | float):
            continue
        if isinstance(value, int):
            for other in (other for other in (value + 1, value - 1) if not _is_idle(node, other)):
                yield swap(node, str(other), (0.6 if site.off_by_one or named else 0.45) * (1 if other >= 0 else 0.4))
        for fitted in _fitted(value, *site.compared):
            yield swap(node, repr(fitted), 0.3)


def _is_idle(node: Syntax, value: int) -> bool:
    """`x + 0` is only a roundabout way to drop the number."""
    parent = node.parent
    return bool(parent and parent.type == "binary_operator" and parent.children[1].type == "+" and value == 0)


def _fitted(value: float, left: object, right: object) -> Iterator[float]:
    if not (isinstance(left, int | float) and isinstance(right, int | float)) or max(abs(left), abs(right)) > 1e15:
        return
    for got, wanted in ((left, right), (right, left)):
        guesses = [value + wanted - got, *([value * wanted / got, value * got / wanted] if got and wanted else [])]
        for guess in guesses:
            if abs(guess) < 1e15 and abs(guess - round(guess, 4)) < 1e-9 and round(guess, 4) != value:
                yield round(guess) if isinstance(value, int) and guess == round(guess) else round(guess, 4)


def _strings(site: Site) -> Iterator[Mutation]:
    left, right = site.compared
    texts = isinstance(left, str) and isinstance(right, str)
    differences = list(_differences(str(left), str(right))) if texts else []
    for node in site.find("string"):
        if _lacks_f(site, node):
            # The other pieces of one message lack it too, whether or not the test reads that far.
            whole = node.parent if node.parent and node.parent.type == "concatenated_string" else node
            code = bytearray(text(whole).encode())
            for piece in reversed([each for each in (whole, *whole.children) if _lacks_f(site, each)]):
                code.insert(piece.start_byte - whole.start_byte, ord("f"))
            yield swap(whole, code.decode(), 0.8)
    for node in site.find("string_content"):
        for got, wanted, odds in differences:
            if got in text(node):
                yield swap(node, text(node).replace(got, wanted, 1), odds)


def _formats(site: Site) -> Iterator[Mutation]:
    """Another alignment, width, precision or way of quoting in a replacement field."""
    for node in site.find("string"):
        for quoted in _QUOTED_FIELD.finditer(site.source.code, node.start_byte + 1, node.end_byte - 1):
            field = f"{{{quoted[1].decode()}!r}}"
            yield Mutation(quoted.start(), quoted.end(), field, f"change `{quoted[0].decode()}` to `{field}`", 0.3)
        for spec in _FORMAT_SPEC.finditer(site.source.code, node.start_byte, node.end_byte):
            for part in re.finditer("[<^>]|[0-9]+", spec[1].decode("latin-1")):
                old, at = part[0], spec.start(1)
                for new in _other_specs(old):
                    summary = f"change `{old}` to `{new}` in the format `{spec[0].decode()[:60]}`"
                    yield Mutation(at + part.start(), at + part.end(), new, summary, 0.45)


def _other_specs(part: str) -> list[str]:
    if not part.isdigit():
        return list("<^>".replace(part, ""))
    padding = "0" * (part.startswith("0") and len(part) > 1)
    return [f"{padding}{number}" for number in (int(part) + 1, int(part) - 1) if number >= 0]


def _lacks_f(site: Site, node: Syntax) -> bool:
    fields = set(re.findall(r"\{(\w+)", text(node)))
    return node.type == "string" and text(node)[0] in "'\"" and bool(fields) and fields <= {*site.locals, "self"}


def _differences(left: str, right: str) -> Iterator[tuple[str, str, float]]:
    """The one stretch in which two texts differ, both ways round, with less and less of what is around it."""
    hunks = [hunk for hunk in SequenceMatcher(None, left, right, autojunk=False).get_opcodes() if hunk[0] != "equal"]
    if not hunks:
        return
    start, tail = hunks[0][1], len(left) - hunks[-1][2]
    for before, after, odds in (
        (3, 3, 0.6),
        (3, 0, 0.5),
        (0, 3, 0.5),
        (1, 1, 0.45),
        (1, 0, 0.4),
        (0, 1, 0.4),
        (0, 0, 0.35),
    ):
        one, other = (repr(each[max(0, start - before) : len(each) - tail + after])[1:-1] for each in (left, right))
        if max(len(one), len(other)) < 40:
            yield from ((got, wanted, odds) for got, wanted in ((one, other), (other, one)) if got)
