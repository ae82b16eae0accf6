"""Read one file into facts."""

from tree_sitter import Node as Syntax

from regraft.asg.extract import annotations, bindings, calls, control, definitions, expressions, statements  # noqa: F401 (rules)
from regraft.asg.extract.facts import Facts, Name, Variable
from regraft.asg.extract.reader import Reader, variable_of
from regraft.asg.source import Source


def extract(source: Source, root: Syntax) -> Facts:
    return read_file(source, root).facts


def read_file(source: Source, root: Syntax) -> Reader:
    reader = Reader(source.path, source.code)
    reader.read_children(root)
    reader.facts.error_at = _first_error(root)
    _settle_names(reader.facts)
    _settle_returns(reader)
    _settle_fields(reader.facts)
    return reader


def _first_error(root: Syntax) -> int | None:
    if not root.has_error:
        return None
    node = root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte


def _settle_names(facts: Facts) -> None:
    """Only now is it known which scope binds each name."""
    kept = []
    variable: Variable | None
    for name in facts.names:
        if name.version is not None:
            variable = name.variable = name.scope.variables[name.name]
        elif (variable := variable_of(name)) is not None:
            name.variable, name.version = variable, variable.merged or variable
        if variable is None or variable.definitions or variable.imported:
            kept.append(name)
    facts.names = kept
    facts.module.variables = {name: found for name, found in facts.module.variables.items() if found.values}
    if "__getattr__" in facts.module.variables or "__path__" in facts.module.variables or facts.error_at is not None:
        facts.dynamic = True
    for attribute in facts.attributes:
        # As in `__all__.extend(...)`, `__path__.append(...)` and `sys.meta_path.append(...)`.
        owner = attribute.object.name if type(attribute.object) is Name else ""
        if owner == "__all__":
            facts.exports = None
        elif owner == "__path__" or attribute.name == "meta_path":
            facts.dynamic = True


def _settle_returns(reader: Reader) -> None:
    for function, value in reader.returns:
        variable = value.version if type(value) is Name else None
        if variable and variable.values[0] is None and variable in function.keywords.values():
            function.echoed += (variable,)
        else:
            reader.assign(function.result, value)


def _settle_fields(facts: Facts) -> None:
    """A field shares the node of a class variable or property of the same name."""
    for defined in facts.classes:
        for name, field in defined.fields.items():
            if shared := defined.variables.get(name):
                field.definitions, field.bound_at = shared.definitions, 0
            else:
                facts.definitions += field.definitions
