"""Small graphs for tests."""

from textwrap import dedent

from regraft.asg.graph import graph_of
from regraft.asg.source import Source


def source(path, text):
    return Source(path, text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())


def graph(files):
    """`files` is {path: text}, or the text of m.py."""
    return graph_of(source(*item) for item in ({"m.py": files} if isinstance(files, str) else files).items())


def targets(built, id, kind="calls"):
    """What a node reaches in the repo itself."""
    return {edge.target for edge in built.edges_from(id, kind) if built.node(edge.target).kind != "external"}


def dangling(files):
    return [(found.kind, found.name, found.owner) for found in graph(files).dangling]
