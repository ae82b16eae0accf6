"""The part of the API that runs no code, and so works on Windows too."""

from os import PathLike

from regraft.asg.graph import Graph
from regraft.reflect.engine.home import repo_graph
from regraft.reflect.engine.project import repo_at

__all__ = ["Graph", "Pathname", "graph"]

Pathname = str | PathLike[str]


def graph(path: Pathname | None = None) -> Graph:
    """The graph of a repo's code, none of which runs."""
    return repo_graph(repo_at(path))
