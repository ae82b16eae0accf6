"""A sampled call as a person would write it: in a question, and as a test to keep."""

import ast
import builtins
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter

from regraft.asg.graph import Graph
from regraft.asg.syntax import parameters, text
from regraft.reflect.gate.behaviour import place_of
from regraft.reflect.gate.revision import functions_of
from regraft.reflect.propose.parsing import literal, parsed
from regraft.sandbox.outcome import ENDLESS, MASK, Sample

_STARS = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}


@dataclass(frozen=True)
class Worded:
    graph: Graph
    sample: Sample

    @property
    def call(self) -> str:
        return self._call(self.sample.arguments)

    @property
    def result(self) -> str:
        """To follow the call in a sentence: "gives 3"."""
        sample = self.sample
        if sample.raised:
            return "never ends" if sample.raised == ENDLESS else f"raises {sample.raised}"
        effects = [f"leaves {name} as {value}" for name, value in sample.changed.items()][:2]
        effects += [f"prints {sample.printed!r}"] if sample.printed else []
        gives = [f"gives {sample.returned}"] if sample.returned != "None" or not effects else []
        return " and ".join([*gives, *effects])

    @cached_property
    def test(self) -> str:
        """Empty unless the call and its result can be written with literals."""
        sample, (file, qualname) = self.sample, place_of(self.sample)
        owner, _, name = qualname.rpartition(".")
        set_up, checks = self._set_up(), self._checks()
        at_top = self.graph.children(self.graph.module_of(file).id)
        is_reachable = not owner or any(node.qualname == owner and node.kind == "class" for node in at_top)
        if set_up is None or checks is None or not is_reachable or sample.printed:
            return ""
        imports = ["import pytest"] * any("pytest." in line for line in checks)
        imports.append(f"from {self.graph.module_of(file).id} import {owner or name}")
        body = "".join(f"    {line}\n" for line in (*set_up, *checks))
        return "\n".join(imports) + f"\n\n\ndef test_{name.strip('_')}_{sample.key[:4]}():\n{body}"

    def _set_up(self) -> list[str] | None:
        lines = []
        for name, value in self.sample.arguments.items():
            if name == "cls" or (name == "self" and self._name == "__init__"):
                continue
            if name == "self":
                if (attributes := self._attributes(value)) is None:
                    return None
                lines += [f"it = {self._owner}.__new__({self._owner})", *(f"it.{each}" for each in attributes)]
            elif not _is_literal(value):
                return None
            elif name in self.sample.changed:
                lines.append(f"{name} = {value}")
        return lines

    def _attributes(self, value: str) -> list[str] | None:
        module = parsed(value)
        call = getattr(module.body[0], "value", None) if module and module.body else None
        if not isinstance(call, ast.Call) or call.args or ast.unparse(call.func) != self._owner:
            return None
        values = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
        return [f"{name} = {values[name]}" for name in values] if all(map(_is_literal, values.values())) else None

    def _checks(self) -> list[str] | None:
        sample = self.sample
        named = {name: name if name in sample.changed else value for name, value in sample.arguments.items()}
        call = self._call(named | ({"self": "it"} if "self" in named else {}))
        if sample.raised:
            is_builtin = isinstance(getattr(builtins, sample.raised, None), type)
            return [f"with pytest.raises({sample.raised}):", f"    {call}"] if is_builtin else None
        if not all(map(_is_literal, (sample.returned, *sample.changed.values()))):
            return None
        first = f"it = {call}" if self._name == "__init__" else _assertion(call, sample.returned)
        changed = {name.replace("self.", "it.", 1): value for name, value in sample.changed.items()}
        return [first, *(_assertion(name, value) for name, value in changed.items())]

    def _call(self, values: dict[str, str]) -> str:
        file, qualname = place_of(self.sample)
        functions = functions_of(self.graph.sources[file]).get(qualname)
        receiver = values.get("self", self._owner)
        if functions and text(functions[0]).startswith(("@property", "@cached_property")) and len(values) == 1:
            return f"{receiver}.{self._name}"
        declared = parameters(functions[-1].child_by_field_name("definition") or functions[-1]) if functions else []
        by_name = {parameter.name: parameter for parameter in declared}
        given, has_gap = [], False
        for name in [name for name in by_name if name in values] + [name for name in values if name not in by_name]:
            value, parameter = values[name], by_name.get(name)
            if name in ("self", "cls"):
                continue
            if parameter and parameter.kind in _STARS:
                given += [_STARS[parameter.kind] + value] if value not in ("()", "{}") else []
            elif parameter and parameter.default and repr(literal(parameter.default)) == value:
                has_gap = True
            else:
                is_named = has_gap or (parameter and parameter.kind == Parameter.KEYWORD_ONLY)
                given.append(f"{name}={value}" if is_named else value)
        callee = self._owner if self._name == "__init__" else f"{receiver}.{self._name}".lstrip(".")
        return f"{callee}({', '.join(given)})"

    @property
    def _owner(self) -> str:
        return place_of(self.sample)[1].rpartition(".")[0]

    @property
    def _name(self) -> str:
        return place_of(self.sample)[1].rpartition(".")[2]


def _is_literal(value: str) -> bool:
    """A value that was cut short holds an ellipsis, and a secret a mask."""
    return literal(value) is not ... and "..." not in value and MASK not in value


def _assertion(expression: str, value: str) -> str:
    if value in ("None", "True", "False"):
        return f"assert {expression} is {value}"
    is_float = isinstance(literal(value), float)
    return f"assert {expression} == {f'pytest.approx({value})' if is_float else value}"
