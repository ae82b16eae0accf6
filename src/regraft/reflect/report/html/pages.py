"""The two pages. Jinja escapes what it writes, and the viewer's script sets only text."""

from importlib.resources import files
from pathlib import PurePath

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from regraft.asg.graph import Graph
from regraft.asg.views import View
from regraft.reflect.engine.state import State
from regraft.reflect.engine.store import Store
from regraft.reflect.report.html.fault import fault_picture
from regraft.reflect.report.html.picture import graph_picture
from regraft.reflect.report.result import result_of
from regraft.reflect.report.text import counted, diff_role, shown

_EVERYTHING = View()


def graph_page(graph: Graph, view: View = _EVERYTHING) -> str:
    return _render("graph.html", graph=graph, picture=msgspec.to_builtins(graph_picture(graph, view)))


def run_page(state: State, store: Store) -> str:
    result = result_of(state, store)
    picture = msgspec.to_builtins(fault_picture(state, result))
    found = state.versions[0].failures if state.versions else {}
    return _render("run.html", run=result, repo=PurePath(state.repo).name, failures_found=found, picture=picture)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"counted": counted, "diff_role": diff_role}
    return environment.get_template(template).render(inline=_inline, **values)


def _inline(path: str) -> Markup:
    return Markup(files(__package__).joinpath(path).read_text(encoding="utf-8"))


def _printable(value: object) -> object:
    return shown(value).plain if type(value) is str else value
