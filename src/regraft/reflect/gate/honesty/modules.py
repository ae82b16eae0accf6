"""A new module that stands in for a library, or that only acts by being there."""

import sys

from regraft.asg.patch import Patch, moves_of, patched
from regraft.reflect.causes.distributions import DISTRIBUTIONS
from regraft.reflect.causes.unfinished import is_under_test
from regraft.reflect.gate.context import TrialContext


def fakes_a_module(context: TrialContext, patch: Patch) -> str:
    before, changed = context.graph, patched(context.graph.sources, patch)
    created = [path for path, source in changed.items() if source.exists and path not in before.sources]
    after = before.updated(changed.values()) if created else before
    imported = {node.id.partition(".")[0] for node in before.nodes if node.kind == "external"}
    for path in created:
        if path not in after.sources:
            return f"{path} cannot be read as Python"
        module = after.module_of(path).id
        top = module.partition(".")[0]
        is_own_work = path in moves_of(patch).values() or is_under_test(before, module)
        is_library = top in sys.stdlib_module_names or top in DISTRIBUTIONS or (top in imported and not is_own_work)
        if top not in before.packages and is_library:
            return f"{path} would stand in for the library {top}"
        if not (after.edges_to(module, "imports") or path.endswith("__init__.py") or path in moves_of(patch).values()):
            return f"nothing imports the new {path}"
    return ""
