"""A repo's graph, kept on disk for as long as none of its Python changes."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from regraft.asg.discovery import Discovery, discover
from regraft.asg.graph import Graph, Outline, graph_of_found

# A smaller repo is read in less time than Python takes to start.
_LEAST_BYTES = 100_000


def kept_graph(root: Path, file: Path) -> Graph:
    """`file` is only a cache, so one that cannot be read or written is done without."""
    found = discover(root)
    if sum(len(source.data) for source in found.sources) < _LEAST_BYTES:
        return graph_of_found(found, root)
    key = _key(found, root)
    with suppress(OSError, msgspec.DecodeError):
        if (data := file.read_bytes()).startswith(key):
            return graph_of_found(found, root, msgspec.msgpack.decode(memoryview(data)[len(key) :], type=Outline))
    graph = graph_of_found(found, root)
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(key + msgspec.msgpack.encode(graph.outline))
        partial.replace(file)
    return graph


def _key(found: Discovery, root: Path) -> bytes:
    """Of all that the graph is made from, regraft's own code included."""
    own = sorted((path.name, path.stat().st_mtime_ns) for path in Path(__file__).parent.rglob("*.py"))
    sources = sorted(found.sources, key=lambda source: source.path)
    sizes = [(source.path, len(source.data)) for source in sources]
    digest = hashlib.sha256(
        ascii((own, root.name, sizes, sorted(found.problems.items()), sorted(found.opaque))).encode()
    )
    for source in sources:
        digest.update(source.data)
    return digest.digest()
