"""Rules for functions, classes, lambdas and type aliases."""

from sys import intern

from tree_sitter import Node as Syntax

from regraft.asg.extract.annotations import annotated
from regraft.asg.extract.bindings import store
from regraft.asg.extract.expressions import in_role, last_name
from regraft.asg.extract.facts import CallSite, Class, Expression, Flavor, Function, Scope, SpecialCall, Typed, Variable
from regraft.asg.extract.reader import Reader, reads
from regraft.asg.extract.versions import Versions
from regraft.asg.syntax import parts

_FLAVORS: dict[str, Flavor] = {
    "staticmethod": "static",
    "classmethod": "class",
    "setter": "setter",
    "deleter": "setter",
}
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")
# Decorators that change neither a function's signature nor, but for special methods, a class's attributes.
_HARMLESS = {"staticmethod", "classmethod", "abstractmethod", "overload", "override", "final", "cache", "lru_cache"}
_HARMLESS |= {"contextmanager", "asynccontextmanager", "dataclass", "total_ordering", "runtime_checkable"}


@reads("function_definition", "class_definition", "decorated_definition")
def _definition(reader: Reader, whole: Syntax) -> None:
    node = whole.child_by_field_name("definition") or whole
    name = intern(reader.text(node.child_by_field_name("name")))
    is_class = node.type == "class_definition"
    outer = reader.scope, reader.holder, reader.method_of, reader.receiver
    scope = reader.scope
    reader.holder = definition = reader.define("class" if is_class else "function", name, whole, scope.definition)
    decorators = [] if node is whole else _decorators(reader, whole)
    marks = [last_name(found.function if type(found) is CallSite else found) for found, _ in decorators]
    definition.overload = "overload" in marks
    definition.body_line = (node.child_by_field_name("body") or whole).start_point.row + 1
    if type_parameters := node.child_by_field_name("type_parameters"):
        _type_parameters(reader, type_parameters)
    versions, reader.versions = reader.versions, Versions()
    defined = _class(reader, node, marks) if is_class else _function(reader, node, name, marks, scope)
    reader.scope = reader.scopes[node] = defined
    reader.read(node.child_by_field_name("body"))
    reader.scope, reader.holder, reader.method_of, reader.receiver = outer
    reader.versions = versions
    variable = reader.bind(name, defined, whole.end_byte)
    variable.definitions += (definition,)
    for decorator, start in decorators:
        call = CallSite(decorator, [defined], [], start, scope, definition, "decorator")
        reader.facts.calls.append(call)
        if type(defined) is Function and defined.wrapped and defined.flavor in ("plain", "static"):
            reader.assign(versions.current.get(variable, variable), call)


def _decorators(reader: Reader, whole: Syntax) -> list[tuple[Expression, int]]:
    written = [part.named_children[0] for part in whole.named_children if part.type == "decorator"]
    found = [(in_role(reader.read(part), "decorator"), part.start_byte) for part in written]
    return [(decorator, start) for decorator, start in found if decorator]


def _class(reader: Reader, node: Syntax, marks: list[str]) -> Class:
    defined = Class("class", reader.scope.file, reader.scope, reader.holder, reader.scope.caller)
    defined.dynamic, defined.generated = not _HARMLESS.issuperset(marks), bool(marks)
    listed = node.child_by_field_name("superclasses")
    for part in parts(listed) if listed else ():
        base = reader.read(part)
        if part.type != "keyword_argument":
            defined.bases.append(in_role(base.operand if type(base) is SpecialCall else base, "base"))
        elif reader.text(part).endswith("ABCMeta"):
            defined.is_mixin = True
        else:
            defined.dynamic = defined.generated = True
    reader.facts.classes.append(defined)
    return defined


def _function(reader: Reader, node: Syntax, name: str, marks: list[str], around: Scope) -> Function:
    function = Function(
        "function", around.file, reader.scope, reader.holder, reader.holder, result=Variable("return", [])
    )
    function.wrapped = not _HARMLESS.issuperset(marks)
    function.flavor = _flavor(name, marks)
    receiver = None
    if isinstance(around, Class):
        reader.method_of, reader.receiver = around, None
        receiver = None if function.flavor == "static" else Typed(around, instance=function.flavor != "class")
    _parameters(reader, node.child_by_field_name("parameters"), function, receiver)
    if receiver and function.positional:
        reader.receiver = function.positional[0]
    if returned := node.child_by_field_name("return_type"):
        reader.assign(function.result, annotated(reader, returned))
        function.returns_scalar = reader.text(returned) in ("str", "bytes", "int", "float", "bool")
    return function


def _flavor(name: str, marks: list[str]) -> Flavor:
    for mark in marks:
        if mark in _FLAVORS:
            return _FLAVORS[mark]
        if mark.endswith("property") or mark == "getter":
            return "property"
    return "class" if name in _IMPLICIT_CLASS_METHODS else "plain"


def _parameters(reader: Reader, listed: Syntax | None, function: Function, receiver: Typed | None = None) -> None:
    """Bind them in the function, while their defaults and annotations are read in the scope around it."""
    keyword_only = False
    for part in parts(listed) if listed else ():
        kind = part.type
        plain = kind == "identifier"
        spelled = reader.word(part if plain or not kind.endswith("_parameter") else part.child(0) or part)
        value = None if plain else annotated(reader, part.child_by_field_name("type"))
        if spelled == "/":
            function.keywords.clear()
        elif spelled.startswith("*"):
            keyword_only, function.any_keyword = True, spelled.startswith("**")
            reader.bind(spelled.lstrip("* "), None, 0, function)
        else:
            is_first = not function.positional and not keyword_only
            variable = reader.bind(spelled, (receiver if is_first else None) or value, 0, function)
            if not plain:
                reader.assign(variable, reader.read(part.child_by_field_name("value")))
            function.keywords[spelled] = variable
            if not keyword_only:
                function.positional.append(variable)


@reads("lambda")
def _lambda(reader: Reader, node: Syntax) -> None:
    outer = reader.scope
    function = Function("lambda", outer.file, outer, outer.definition, outer.caller, result=Variable("return", []))
    _parameters(reader, node.child_by_field_name("parameters"), function)
    reader.scope = reader.scopes[node] = function
    reader.read(node.child_by_field_name("body"))
    reader.scope = outer


def _type_parameters(reader: Reader, listed: Syntax) -> None:
    reader.enter("types")
    for part in parts(listed):
        name, *bounds = parts(part.children[0]) if part.children[0].type == "constrained_type" else [part]
        reader.bind(reader.text(name).lstrip("* "), None, 0)
        for bound in bounds:
            annotated(reader, bound)


@reads("type_alias_statement")
def _type_alias(reader: Reader, node: Syntax) -> None:
    left, *_, right = node.named_children
    target, outer = (left.named_children or [left])[0], reader.scope
    # The grammar also takes `type(x).y = z` for an alias, which `store` reads as the assignment that it is.
    name, *listed = parts(target) if target.type == "generic_type" else [target]
    store(reader, name, None, node)
    for type_parameters in listed:
        _type_parameters(reader, type_parameters)
    annotated(reader, right)
    reader.scope = outer
