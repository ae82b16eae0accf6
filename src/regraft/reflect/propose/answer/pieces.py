"""A block that is more than definitions: a whole file, or a few lines from inside one node."""

from collections.abc import Iterable

from regraft.asg.graph import Graph
from regraft.asg.lines import logical_lines
from regraft.asg.patch import Edits
from regraft.asg.schema import Node
from regraft.asg.syntax import DEFINITIONS, IMPORTS, docstring, parts, text, walk
from regraft.reflect.propose.answer.blocks import Block
from regraft.reflect.propose.answer.definitions import offered_in
from regraft.reflect.propose.answer.merge import merged


def whole_file_edits(graph: Graph, file: str, block: Block) -> Edits:
    """Empty unless the block has all of the file's definitions, and other statements than the file has."""
    source = graph.sources[file]
    defined = {text(part.children_by_field_name("name")[0]) for part in walk(block.root) if part.type in DEFINITIONS}
    # By bare names, as the graph of a broken file may not know which class a function is in.
    names = {node.name for node in graph.nodes if node.file == file and node.kind in ("function", "class")}
    old, new = _loose_statements(Block(source.code.decode())), _loose_statements(block)
    is_other = source.tree.root_node.has_error or (old != new and (bool(new) or _has_imports(block)))
    return merged(source, 1, source.line_of(len(source.code)), block.code) if defined >= names and is_other else ()


def fragment_edits(graph: Graph, nodes: Iterable[Node], block: Block) -> Edits:
    """For lines that begin and end with lines of one of the nodes."""
    new = [line for line in logical_lines(block.code) if not line.is_docstring]
    for node in nodes if len(new) > 1 else ():
        source = graph.sources[node.file]
        old = logical_lines(source.lines(node.start_line, node.end_line), node.start_line)
        starts = [index for index, line in enumerate(old) if line.key == new[0].key]
        ends = [index for index, line in enumerate(old) if line.key == new[-1].key]
        spans = [(start, end) for start in starts for end in ends if start < end]
        if spans:
            start, end = min(spans, key=lambda span: abs(span[1] - span[0] + 1 - len(new)))
            return merged(source, old[start].first, old[end].last, block.code)
    return ()


def _loose_statements(block: Block) -> list[str]:
    taken = {each.statement for each in offered_in(block, block.root)} | {docstring(block.root)}
    loose = (part for part in parts(block.root) if part not in taken and part.type not in IMPORTS)
    return [line.key for part in loose for line in logical_lines(text(part))]


def _has_imports(block: Block) -> bool:
    return any(part.type in IMPORTS for part in parts(block.root))
