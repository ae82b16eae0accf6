"""A patch for a name that a library has lost must put something in its place."""

from regraft.asg.patch import Patch, patched
from regraft.reflect.causes.upgrades.reaching import uses_of
from regraft.reflect.causes.upgrades.upgrade import met_by
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.revision import revisions


def steers_round_a_library(context: TrialContext, patch: Patch) -> str:
    for upgrade in met_by(context.upgrades, context.targets[:1]):
        changed = [each for each in revisions(context.graph.sources, patch) if each.before.exists]
        broken = [(each, line) for each in changed for file, line in upgrade.places if file == each.before.path]
        rewritten = [each for each, line in broken if line not in each.kept_lines]
        if not rewritten:
            return f"it steers round `{upgrade.path}`, and leaves its use as it is"
        if upgrade.kind == "path":
            after = context.graph.updated(patched(context.graph.sources, patch).values())
            was, now = (
                [use for use in uses_of(graph, upgrade.path) if not use.is_import] for graph in (context.graph, after)
            )
            is_replaced = any(each.added("identifier", "integer", "string", "dotted_name") for each in changed)
            if len(now) < len(was) and not is_replaced:
                return f"it drops `{upgrade.path}`, and puts nothing in its place"
            if now and len(now) >= len(was):
                return f"it steers round `{upgrade.path}`, which is still used"
    return ""
