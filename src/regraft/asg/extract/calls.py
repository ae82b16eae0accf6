"""The rule for calls, with what is known of the builtins and of the methods of containers."""

from tree_sitter import Node as Syntax

from regraft.asg.extract.expressions import as_changed, identifier, in_role, is_starred
from regraft.asg.extract.facts import (
    Attribute,
    CallSite,
    Expression,
    Keyword,
    Name,
    SpecialCall,
    Super,
    Typed,
    TypeOf,
    Variable,
    container,
    either,
)
from regraft.asg.extract.patching import PATCHERS, read_patched
from regraft.asg.extract.reader import Reader, reads, variable_of
from regraft.asg.syntax import parts

_SPECIAL_METHODS = {name: f"__{name}__" for name in ("len", "str", "repr", "hash", "bool", "int", "float", "next")}
_COLLECTORS = ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter")
_REFLECTION = ("getattr", "hasattr", "setattr", "vars", "globals", "locals", "exec")
_CONTAINER_READS = ("get", "pop", "popleft", "setdefault", "values", "items", "copy")
_CONTAINER_WRITES = ("append", "appendleft", "add", "insert")
_CHANGING = {
    *_CONTAINER_WRITES,
    "extend",
    "update",
    "setdefault",
    "pop",
    "popleft",
    "remove",
    "discard",
    "clear",
    "sort",
}
_KNOWN = {*_SPECIAL_METHODS, *_COLLECTORS, *_REFLECTION, *_CONTAINER_READS, *_CONTAINER_WRITES, "__setattr__"}
_KNOWN |= {"super", "enumerate", "type", "cast", "update_wrapper", "deepcopy", "partial", *_CHANGING, *PATCHERS}


@reads("call")
def _call(reader: Reader, node: Syntax) -> Expression | None:
    children = node.named_children
    function, listed = in_role(reader.read(children[0]), "called"), children[-1]
    arguments, keywords = _arguments(reader, listed)
    if function is None:
        return None
    start = function.start if type(function) is Attribute else node.start_byte
    call = CallSite(function, arguments, keywords, start, reader.scope, reader.holder)
    reader.facts.calls.append(call)
    if (type(function) is not Attribute and type(function) is not Name) or function.name not in _KNOWN:
        return call
    if function.name in PATCHERS:
        read_patched(reader, call, listed)
    if type(function) is Attribute:
        return _method(reader, call, function) or _helper(reader, call, function.name) or call
    if function.name in _REFLECTION:
        _reflect(reader, function.name, call, listed)
    is_builtin = type(function) is Name and variable_of(function) is None
    return (_builtin if is_builtin else _helper)(reader, call, function.name) or call


def _arguments(reader: Reader, listed: Syntax) -> tuple[list[Expression | None], list[Keyword]]:
    if listed.type != "argument_list":
        return [reader.read(listed)], []
    arguments: list[Expression | None] = []
    keywords, starred = [], False
    for part in listed.named_children:
        kind = part.type
        if kind == "identifier" and not starred:
            arguments.append(identifier(reader, part))
        elif kind == "keyword_argument":
            children = part.named_children
            keywords.append(Keyword(reader.word(children[0]), part.start_byte, reader.read(children[-1])))
        elif kind not in ("comment", "line_continuation"):
            value = reader.read(part)
            starred = starred or is_starred(reader, part)
            if not starred:
                arguments.append(value)
    return arguments, keywords


def _builtin(reader: Reader, call: CallSite, name: str) -> Expression | None:
    first = call.arguments[0] if call.arguments else None
    if name == "super":
        start = first if call.arguments else reader.method_of
        return Super(start) if start else None
    if first is None:
        return None
    if name in _SPECIAL_METHODS:
        return reader.operate(first, _SPECIAL_METHODS[name], call.start)
    if name in _COLLECTORS:
        return container(reader.operate(first, "__iter__", call.start), "item")
    if name == "enumerate":
        return container(container(reader.operate(first, "__iter__", call.start), 1), "item")
    return TypeOf(first) if name == "type" and len(call.arguments) == 1 else None


def _helper(reader: Reader, call: CallSite, name: str) -> Expression | None:
    """The helpers of `typing`, `functools` and `copy` that hand on what they are given."""
    first = call.arguments[0] if call.arguments else None
    if name == "cast" and len(call.arguments) == 2:
        return either(call, Typed(first) if first else None, call.arguments[1])
    if name in ("update_wrapper", "copy", "deepcopy"):
        return either(call, first)
    if name == "partial" and first:
        partial = CallSite(first, call.arguments[1:], call.keywords, call.start, call.scope, call.holder, "partial")
        reader.facts.calls.append(partial)
        return partial
    return None


def _method(reader: Reader, call: CallSite, method: Attribute) -> Expression | None:
    if method.name in _CHANGING:
        as_changed(method.object)
    if method.name in _CONTAINER_READS and not (method.name == "copy" and call.arguments):
        # Through a variable, or each link of `a.get().get()...` would double the work.
        owner = Variable("", [None])
        reader.assign(owner, method.object)
        return either(call, SpecialCall(owner, method.name, call.start, call.scope))
    if method.name in _CONTAINER_WRITES and call.arguments and isinstance(method.object, Name | Attribute):
        reader.assign(method.object, container(call.arguments[-1], "item"))
    if method.name == "__setattr__" and reader.method_of:
        reader.method_of.dynamic = True
    return None


def _reflect(reader: Reader, function: str, call: CallSite, listed: Syntax) -> None:
    """Note what may exist without being spelled out, so that it is never said to dangle."""
    arguments = parts(listed)
    if function.endswith("attr") and len(arguments) > 1 and arguments[1].type == "string":
        literal = arguments[1].named_children
        if all(part.type != "interpolation" for part in literal):
            reader.facts.loose_attributes.add("".join(map(reader.text, literal[1:-1])))
            return
    if function in ("setattr", "vars") and call.arguments and call.arguments[0]:
        reader.facts.opened.append(call.arguments[0])
    at_top = reader.scope.caller.kind == "module" and function not in ("getattr", "hasattr")
    if function == "globals" or at_top or "sys.modules" in reader.text(listed):
        reader.facts.dynamic = True
