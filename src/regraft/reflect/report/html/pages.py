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
from regraft.reflect.report.html import wording
from regraft.reflect.report.html.attempts import attempts
from regraft.reflect.report.html.fault import fault_picture
from regraft.reflect.report.html.graph_picture import graph_picture, nearest_shown
from regraft.reflect.report.html.import_cycles import import_cycles
from regraft.reflect.report.html.picture import Picture
from regraft.reflect.report.html.seen_graph import seen_graph
from regraft.reflect.report.html.suspects import suspect_lists
from regraft.reflect.report.next_steps import next_steps
from regraft.reflect.report.result import result_of
from regraft.reflect.report.text import counted, diff_role, shown

_EVERYTHING = View()


def graph_page(graph: Graph, view: View = _EVERYTHING) -> str:
    cycles = import_cycles(graph)
    picture = graph_picture(graph, view, cycles)
    return _render("graph.html", picture, graph=graph, cycles=cycles, nearest_shown=nearest_shown)


def run_page(state: State, store: Store) -> str:
    result = result_of(state, store)
    offer = (state.ending.offer or state.ending.doubted) if state.ending else None
    lists = suspect_lists(state)
    seen = seen_graph(state, store, offer.changes if offer else ())
    return _render(
        "run.html",
        fault_picture(state, seen, offer, lists),
        run=result,
        repo=PurePath(state.repo).name,
        failures_found=state.versions[0].failures if state.versions else {},
        suspect_lists=lists,
        attempts=attempts(state),
        next_steps=[step for step in next_steps(result) if not (step.command or "").startswith("regraft report")],
    )


def _render(template: str, picture: Picture, **values: object) -> str:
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
    environment.globals |= {"inline": _inline, "wording": wording}
    ids = {shape.id for shape in picture.nodes}
    return environment.get_template(template).render(picture=msgspec.to_builtins(picture), ids=ids, **values)


def _inline(path: str) -> Markup:
    return Markup(files(__package__).joinpath(path).read_text(encoding="utf-8"))


def _printable(value: object) -> object:
    return shown(value).plain if type(value) is str else value
