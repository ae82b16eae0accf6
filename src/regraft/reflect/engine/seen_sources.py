"""The repo's Python files as a run saw them. They are stored with it, so that its report outlives the repo."""

from collections.abc import Callable

from msgspec import Struct

from regraft.asg.files import ParsedFiles
from regraft.asg.graph import Graph
from regraft.asg.source import Edit, Source
from regraft.asg.syntax import text, walk

# It gives each byte a character, so a file in any encoding comes back from JSON as it was.
_BYTES_AS_TEXT = "latin-1"


class SeenSources(Struct, frozen=True):
    # The name of the repo's folder, which may be a package's.
    folder: str
    # By path.
    files: dict[str, str]
    problems: dict[str, str]

    def graph(self) -> Graph:
        sources = [Source(path, data.encode(_BYTES_AS_TEXT)) for path, data in self.files.items()]
        return Graph(sources, ParsedFiles(self.problems, folder=self.folder))


def seen_sources(graph: Graph, folder: str, masked: Callable[[str], str]) -> SeenSources:
    """`masked` takes the secrets out of a text."""
    files = {}
    for path, source in graph.sources.items():
        files[path] = _without_secrets(source, masked).data.decode(_BYTES_AS_TEXT)
    return SeenSources(folder, files, dict(graph.problems))


def _without_secrets(source: Source, masked: Callable[[str], str]) -> Source:
    """Names and line numbers stay, so the graph is the same though a password is also a word of the code."""
    code = source.code.decode()
    if masked(code) == code:
        return source
    edits = []
    for token in walk(source.tree.root_node):
        if token.type not in ("string_content", "comment", "integer"):
            continue
        old = text(token)
        new = "\n".join(map(masked, old.split("\n")))
        if new != old:
            edits.append(Edit(source.path, token.start_byte, token.end_byte, "..." if token.type == "integer" else new))
    return source.edited(edits)
