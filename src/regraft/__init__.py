"""Repairs a Python repo whose tests fail, with a code graph and a local model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regraft.api import Affected, Check, Location, Policy, Result, affected, approve, check, locate, repair
    from regraft.errors import RegraftError
    from regraft.graphing import Graph, graph

__all__ = [
    "Affected",
    "Check",
    "Graph",
    "Location",
    "Policy",
    "RegraftError",
    "Result",
    "affected",
    "approve",
    "check",
    "graph",
    "locate",
    "repair",
]
_WITHOUT_SANDBOX = {"Graph": "graphing", "graph": "graphing", "RegraftError": "errors"}


def __getattr__(name: str) -> object:
    # pytest imports this package for its plugin on every run, so the API loads on first use.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"regraft.{_WITHOUT_SANDBOX.get(name, 'api')}"), name)
