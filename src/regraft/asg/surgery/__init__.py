"""Operations on the graph. Each gives a patch and the graph that follows from it, and writes nothing."""

from regraft.asg.surgery.add import add_node
from regraft.asg.surgery.cycles import Cut, cut_cycle, cuts, defer_import
from regraft.asg.surgery.importing import add_import
from regraft.asg.surgery.imports import Import
from regraft.asg.surgery.indentation import reindent
from regraft.asg.surgery.operation import Operation
from regraft.asg.surgery.performing import perform
from regraft.asg.surgery.providers import imports_for
from regraft.asg.surgery.prune import prune_edge, prune_import, prune_node, unused_imports
from regraft.asg.surgery.redirect import redirect
from regraft.asg.surgery.replace import replace_node
from regraft.asg.surgery.rewire import rename, rewire

__all__ = [
    "Cut",
    "Import",
    "Operation",
    "add_import",
    "add_node",
    "cut_cycle",
    "cuts",
    "defer_import",
    "imports_for",
    "perform",
    "prune_edge",
    "prune_import",
    "prune_node",
    "redirect",
    "reindent",
    "rename",
    "replace_node",
    "rewire",
    "unused_imports",
]
