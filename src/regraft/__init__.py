"""Repairs a Python repo whose tests fail, with a code graph and a local model."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regraft.api import Graph, Location, Policy, RegraftError, Result, approve, graph, locate, repair

__all__ = ["Graph", "Location", "Policy", "RegraftError", "Result", "approve", "graph", "locate", "repair"]


def __getattr__(name: str) -> object:
    # pytest imports this package for its plugin on every run, so the API loads on first use.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from regraft import api

    return getattr(api, name)
