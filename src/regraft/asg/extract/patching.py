"""The names in strings that `mock.patch` and pytest's `monkeypatch` look up."""

import re

from tree_sitter import Node as Syntax

from regraft.asg.extract.expressions import last_name
from regraft.asg.extract.facts import Attribute, CallSite, Expression, ImportedName
from regraft.asg.extract.reader import Reader
from regraft.asg.syntax import parts

PATCHERS = ("patch", "object", "setattr", "delattr")
_PATH = re.compile(rb"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
# With these, the name need not exist.
_LENIENT = ("create", "raising")


def read_patched(reader: Reader, call: CallSite, listed: Syntax) -> None:
    name = last_name(call.function)
    receiver = last_name(call.function.object) if type(call.function) is Attribute else ""
    takes_path = name == "patch" or receiver == "monkeypatch"
    takes_object = (receiver, name) == ("patch", "object") or receiver == "monkeypatch"
    if any(keyword.name in _LENIENT for keyword in call.keywords):
        return
    first, second, *_ = [*map(_content, parts(listed)), None, None]
    owner = call.arguments[0] if call.arguments else None
    if takes_path and first and _PATH.fullmatch(first.text or b""):
        _read_path(reader, first)
    elif takes_object and owner and second and reader.text(second).isidentifier():
        attribute = _attribute(reader, owner, reader.text(second), second.start_byte)
        reader.facts.patched.append((attribute, second.start_byte))


def _content(argument: Syntax) -> Syntax | None:
    inside = argument.named_children[1:-1] if argument.type == "string" else []
    return inside[0] if len(inside) == 1 and inside[0].type == "string_content" else None


def _read_path(reader: Reader, content: Syntax) -> None:
    top, *names = reader.text(content).split(".")
    start = content.start_byte
    end = start + len(top)
    owner: Expression = ImportedName(top, start, end, reader.scope, reader.holder, True, False)
    assert type(owner) is ImportedName
    reader.facts.imports.append(owner)
    for name in names:
        if type(owner) is Attribute:
            owner.role = "object"
        owner = _attribute(reader, owner, name, end + 1)
        end += 1 + len(name)
    assert type(owner) is Attribute
    reader.facts.patched.append((owner, start))


def _attribute(reader: Reader, owner: Expression, name: str, start: int) -> Attribute:
    attribute = Attribute(name, start, owner, reader.scope, reader.holder, on_self=False)
    reader.facts.attributes.append(attribute)
    return attribute
