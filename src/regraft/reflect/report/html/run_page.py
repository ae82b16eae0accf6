"""The report of a run."""

from pathlib import PurePath

from regraft.reflect.engine.state import State
from regraft.reflect.engine.store import Store
from regraft.reflect.report.html import wording
from regraft.reflect.report.html.attempts import attempts
from regraft.reflect.report.html.fault import fault_picture
from regraft.reflect.report.html.rendering import render
from regraft.reflect.report.html.seen_graph import seen_graph
from regraft.reflect.report.html.suspects import suspect_lists
from regraft.reflect.report.next_steps import next_steps
from regraft.reflect.report.result import result_of


def run_page(state: State, store: Store) -> str:
    result = result_of(state, store)
    offer = (state.ending.offer or state.ending.doubted) if state.ending else None
    lists = suspect_lists(state)
    seen = seen_graph(state, store, offer.changes if offer else ())
    return render(
        "run.html",
        fault_picture(state, seen, offer, lists),
        run=result,
        wording=wording,
        repo=PurePath(state.repo).name,
        failures_found=state.versions[0].failures if state.versions else {},
        suspect_lists=lists,
        attempts=attempts(state),
        next_steps=[step for step in next_steps(result) if not (step.command or "").startswith("regraft report")],
    )
