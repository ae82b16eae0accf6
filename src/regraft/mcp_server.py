"""The API as tools for an agent. Whoever starts the server chooses the repo and the sandbox, and no tool can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

import regraft
from regraft.asg.schema import Edge
from regraft.asg.views import View, find_node, select, without_builtins

Arguments = ParamSpec("Arguments")
Json = dict[str, Any]
_MOST_LISTED = 100
_INSTRUCTIONS = (
    "Tools for one Python repo: its code graph, and its tests in a sandbox. None of them writes to the repo. "
    "To apply a repair, edit the files yourself, or have the user run `regraft approve RUN`."
)


@dataclass(frozen=True)
class Tools:
    """Each public method is a tool, and its docstring is what the agent reads."""

    repo: Path
    python: str | None
    pytest_args: Sequence[str] | None
    policy: regraft.Policy
    model: str | None
    model_name: str | None

    def find_nodes(self, text: str) -> Json:
        """The modules, classes, functions and variables whose id or file holds a text. Exact names come first."""
        nodes = regraft.graph(self.repo).nodes
        found = [node for node in nodes if node.file and text.lower() in f"{node.id} {node.file}".lower()]
        found.sort(key=lambda node: text not in (node.id, node.qualname, node.name))
        return {"count": len(found), "nodes": found[:_MOST_LISTED]}

    def describe_node(self, node: str) -> Json:
        """A node's code, what it uses and what uses it. `node` is an id, the end of one, or a file's path."""
        graph = regraft.graph(self.repo)
        found = find_node(graph, node)
        code = graph.sources[found.file].lines(found.start_line, found.end_line) if found.file else ""
        uses = [edge for edge in graph.edges_from(found.id) if not edge.target.startswith("builtins.")]
        return {"node": found, "code": code, "uses": _listed(uses), "used_by": _listed(graph.edges_to(found.id))}

    def find_paths(self, one: str, other: str) -> Json:
        """The edges on the paths between two nodes."""
        return _listed(without_builtins(select(regraft.graph(self.repo), View(between=(one, other)))).edges)

    def find_problems(self) -> Json:
        """Import cycles, references that lead nowhere, and files that could not be read."""
        graph = regraft.graph(self.repo)
        cycles = select(graph, View(cycles=True)).edges
        return {"cycles": _listed(cycles), "dangling": graph.dangling[:_MOST_LISTED], "files": graph.problems}

    def affected(self, since: str = "HEAD") -> Json:
        """The nodes and tests that the changes since a git commit reach. No code runs."""
        found = regraft.affected(self.repo, since=since)
        return msgspec.structs.asdict(found) | {"nodes": found.nodes[:_MOST_LISTED], "node_count": len(found.nodes)}

    def locate(self, command: str | None = None) -> Json:
        """Run the tests, and rank the code that may be at fault. A `command` that crashes counts as a failing test."""
        return msgspec.structs.asdict(regraft.locate(self.repo, **self._tests(command)))

    def check(self, patch: str, command: str | None = None) -> Json:
        """Judge a unified diff that is not yet applied: run the tests on a copy, audit it, and weigh the evidence."""
        self._require_sandbox()
        return msgspec.structs.asdict(regraft.check(patch, self.repo, **self._tests(command)))

    def repair(
        self,
        hint: str | None = None,
        command: str | None = None,
        update_tests: bool = False,
        max_seconds: float | None = None,
    ) -> Json:
        """Look for a patch that makes the failing tests pass, and return it as a diff. It can take minutes."""
        result = regraft.repair(
            self.repo,
            read_only=True,
            model=self.model,
            model_name=self.model_name,
            hint=hint,
            update_tests=update_tests,
            max_seconds=max_seconds,
            **self._tests(command),
        )
        return {name: value for name, value in msgspec.structs.asdict(result).items() if name not in ("plan", "steps")}

    def _require_sandbox(self) -> None:
        if self.policy.backend == "none":
            raise regraft.RegraftError("This server has no sandbox, so it runs no command or patch that it is given.")

    def _tests(self, command: str | None) -> Json:
        if command:
            self._require_sandbox()
        return {"python": self.python, "pytest_args": self.pytest_args, "command": command, "policy": self.policy}


def _listed(edges: Sequence[Edge]) -> Json:
    return {"count": len(edges), "edges": edges[:_MOST_LISTED]}


def serve(tools: Tools) -> None:
    """On standard input and output, until the client closes them."""
    server = MCPServer("regraft", instructions=_INSTRUCTIONS, version=version("regraft"), log_level="WARNING")
    annotations = ToolAnnotations(read_only_hint=True, open_world_hint=tools.policy.network)
    for name, member in vars(Tools).items():
        if callable(member) and not name.startswith("_"):
            server.add_tool(_for_an_agent(getattr(tools, name)), annotations=annotations)
    server.run()


def _for_an_agent(tool: Callable[Arguments, Json]) -> Callable[Arguments, Json]:
    @wraps(tool)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Json:
        try:
            answer: Json = msgspec.to_builtins(tool(*arguments, **keywords))
        except regraft.RegraftError as error:
            raise ToolError(str(error)) from None
        return answer

    return call
