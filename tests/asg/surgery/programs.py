"""Graphs of code given as text, and random small programs in every style of file."""

from dataclasses import dataclass
from textwrap import dedent

from hypothesis import strategies as st

from regraft.asg.graph import graph_of
from regraft.asg.patch import patched
from regraft.asg.source import Source


def graph(files):
    return graph_of(Source(path, dedent(code).lstrip("\n").encode()) for path, code in files.items())


def after(operation):
    """The text of each file that the operation changes."""
    return {path: new.data.decode() for path, new in patched(operation.before.sources, operation.patch).items()}


@dataclass(frozen=True)
class Program:
    """Package `p`, whose `lib` has functions that call earlier ones, and whose `app` reaches them in several ways."""

    graph: object
    functions: list[str]


@st.composite
def programs(draw):
    unit = draw(st.sampled_from(["    ", "  ", "\t"]))
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]))
    gap = "\n" * draw(st.integers(1, 3))
    header = "# coding: latin-1\n" * (encoding == "latin-1")
    header += draw(st.sampled_from(["", '"""Café."""\n', "# Café.\n\n", "from __future__ import annotations\n"]))
    names = [f"f{index}" for index in range(draw(st.integers(2, 4)))]
    lib = []
    for index, name in enumerate(names):
        value = f"{draw(st.sampled_from(names[:index]))}(x)" if index else "'é' + '''\n  f0\n'''"
        lib.append(f"def {name}(x):\n{unit}if x:  # {name}\n{unit * 2}return {value}")
    lib.append(f"class Box:\n{unit}def f0(self, f1):\n{unit * 2}return f1")
    used = draw(st.lists(st.sampled_from(names), min_size=1, unique=True))
    imports, prefix = draw(
        st.sampled_from(
            [
                (f"from .lib import {', '.join(used)}", ""),
                ("from p.lib import (\n" + "".join(f"{unit}{name},\n" for name in used) + ")", ""),
                ("from . import lib", "lib."),
                ("import p.lib", "p.lib."),
            ]
        )
    )
    app = [imports, *(f"def use_{name}(other):\n{unit}return {prefix}{name}(other.{name})" for name in used)]
    ending = draw(st.sampled_from(["", "\n"]))
    files = {"p/__init__.py": "", "p/lib.py": header + gap.join(lib), "p/app.py": header + gap.join(app)}
    saved = {path: (code + ending).replace("\n", newline).encode(encoding) for path, code in files.items()}
    return Program(graph_of(Source(path, data) for path, data in saved.items()), names)
