"""What is kept of a file once its tree is dropped. Facts compare by identity, and never change after extraction.

Workers pickle them, which takes a list or a dict in each cycle.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from regraft.asg.schema import NodeKind

# Where a container keeps a value: among its items, among a mapping's values, or at a position of a tuple.
Slot = Literal["item", "value"] | int
Role = Literal["read", "stored", "called", "object", "base", "decorator"]
Flavor = Literal["plain", "static", "class", "property", "setter"]


class Definition(Struct, eq=False):
    """What will be a node."""

    kind: NodeKind
    qualname: str
    start: int
    end: int
    parent: Definition | None
    instance: bool = False
    overload: bool = False
    # The line on which a function's or a class's body starts.
    body_line: int = 0


class Variable(Struct, eq=False):
    """A name in one scope, with all that is ever bound to it. None stands for a value that is not followed."""

    name: str
    values: list[Expression | None]
    bound_at: int = 0
    is_local: bool = False
    is_field: bool = False
    imported: bool = False
    definitions: tuple[Definition, ...] = ()
    annotation: Expression | None = None
    # For a local variable that is bound again: what all its versions flow into.
    merged: Variable | None = None


class Scope(Struct, eq=False):
    """A scope of Python's. A function's and a class's also stand for that function or class as a value."""

    kind: Literal["module", "class", "function", "lambda", "comprehension", "types"]
    file: str
    parent: Scope | None
    # Its own, or that of the nearest scope around it that has one.
    definition: Definition
    # The function or module whose frame, in the graph, makes the calls written here.
    caller: Definition
    variables: dict[str, Variable] = {}


class Class(Scope, eq=False):
    bases: list[Expression | None] = []
    # What its methods assign to `self`.
    fields: dict[str, Variable] = {}
    # It may have attributes that its code does not spell out.
    dynamic: bool = False
    # It is abstract, or calls on a base that it does not have.
    is_mixin: bool = False
    # A decorator or a metaclass may write its `__init__`.
    generated: bool = False


class Function(Scope, eq=False, kw_only=True):
    result: Variable
    flavor: Flavor = "plain"
    positional: list[Variable] = []
    keywords: dict[str, Variable] = {}
    any_keyword: bool = False
    returns_scalar: bool = False
    # A decorator may have changed its signature.
    wrapped: bool = False
    # Parameters that it returns as they came. Each call then gives back its own argument, not those of all calls.
    echoed: tuple[Variable, ...] = ()


class Name(Struct, eq=False):
    name: str
    start: int
    scope: Scope
    holder: Definition
    role: Role = "read"
    # None: it comes from a star import or the builtins, or from nowhere.
    variable: Variable | None = None
    # The variable, or the one version of it that this use can see.
    version: Variable | None = None
    # Whether this use also changes the variable, as `+=`, `x[key] = ...` and `x.append(...)` do.
    changes: bool = False


class Attribute(Struct, eq=False):
    name: str
    start: int
    object: Expression
    scope: Scope
    holder: Definition
    on_self: bool
    role: Role = "read"
    changes: bool = False


class Keyword(Struct, eq=False):
    name: str
    start: int
    value: Expression | None


class CallSite(Struct, eq=False):
    function: Expression
    # Those before the first `*`.
    arguments: list[Expression | None]
    keywords: list[Keyword]
    start: int
    scope: Scope
    holder: Definition
    kind: Literal["call", "decorator", "partial"] = "call"


class SpecialCall(Struct, eq=False):
    """Syntax that calls a special method (`x[0]`, `for _ in x`), or a way to reach into a container (`x.values()`)."""

    operand: Expression
    method: str
    start: int
    scope: Scope
    index: int | None = None


class Either(Struct, eq=False):
    options: list[Expression]


class Container(Struct, eq=False):
    content: Expression
    slot: Slot


class Typed(Struct, eq=False):
    """An instance of a class or of a subclass, or else such a class itself: `self`, `cls`, or an annotated name."""

    type: Expression
    instance: bool = True


class TypeOf(Struct, eq=False):
    operand: Expression


class Super(Struct, eq=False):
    type: Expression


class ImportedName(Struct, eq=False):
    """One name of an import statement. `start` and `end` span the module's path, leading dots included."""

    module: str
    start: int
    end: int
    scope: Scope
    holder: Definition
    deferred: bool
    type_checking: bool
    # What follows `from module import`, which may be "*".
    name: str | None = None
    name_start: int = 0
    # `import a.b` binds `a`.
    binds_top: bool = False


class Assignment(Struct, eq=False):
    target: Variable | Name | Attribute
    value: Expression


class Guard(Struct):
    """A stretch of code that expects these errors."""

    start: int
    end: int
    errors: frozenset[str]


class Facts(Struct, eq=False):
    module: Scope
    definitions: list[Definition] = []
    classes: list[Class] = []
    imports: list[ImportedName] = []
    # Less those of plain local variables, which lead to no node.
    names: list[Name] = []
    attributes: list[Attribute] = []
    calls: list[CallSite] = []
    special_calls: list[SpecialCall] = []
    assignments: list[Assignment] = []
    guards: list[Guard] = []
    # The last name of each thing that `mock.patch` or `monkeypatch` replaces, and where its string starts.
    patched: list[tuple[Attribute, int]] = []
    # `__all__`, where it is a plain list of strings.
    exports: list[str] | None = None
    # Attribute names that the file sets on, or asks of, objects other than `self`.
    loose_attributes: set[str] = set()
    # Objects whose attributes are set by names that are computed.
    opened: list[Expression] = []
    # It may have global names that its code does not spell out.
    dynamic: bool = False
    error_at: int | None = None


Expression = (
    Name
    | Attribute
    | CallSite
    | SpecialCall
    | Either
    | Container
    | Typed
    | TypeOf
    | Super
    | ImportedName
    | Class
    | Function
    | Variable
)


def either(*options: Expression | None) -> Expression | None:
    known = list(filter(None, options))
    return Either(known) if len(known) > 1 else known[0] if known else None


def container(content: Expression | None, slot: Slot) -> Expression | None:
    return None if content is None else Container(content, slot)
