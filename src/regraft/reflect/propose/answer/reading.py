"""From the blocks of an answer to operations: on the nodes that it has other versions of, and for what those need."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from regraft.asg.patch import Edits
from regraft.asg.schema import Node
from regraft.asg.surgery.performing import edit_spans
from regraft.asg.surgery.specs import CreateFile, OperationSpec, Replace
from regraft.asg.syntax import definition
from regraft.errors import RegraftError
from regraft.reflect.covering import nodes_run_by
from regraft.reflect.model.protocol import Reply
from regraft.reflect.propose.answer.additions import Addition, additions_needed, missing_homes
from regraft.reflect.propose.answer.blocks import Block, code_blocks, moved
from regraft.reflect.propose.answer.definitions import Offered, closest, offered_in, original_of
from regraft.reflect.propose.answer.merge import has_placeholder, merged
from regraft.reflect.propose.answer.needs import rebindings, with_imports
from regraft.reflect.propose.answer.pieces import fragment_edits, whole_file_edits
from regraft.reflect.propose.candidate import Candidate, Proposal, Situation

# As for any answer: nothing but the tests can say how good it is.
SUPPORT = 0.5
Operations = tuple[OperationSpec, ...]


@dataclass
class _Offer:
    """What some blocks come to."""

    # By the node or file that they change.
    changes: dict[str, Operations] = field(default_factory=dict)
    additions: list[Addition] = field(default_factory=list)
    blocks: list[tuple[str, Block]] = field(default_factory=list)
    # The code that is taken, in which other definitions may be named.
    written: list[str] = field(default_factory=list)


class AnswerReader:
    """With `only`, it takes changes to those nodes alone, as a small model strays."""

    def __init__(self, situation: Situation, reply: Reply, only: Sequence[Node] | None = None) -> None:
        self._situation, self._graph, self._reply, self._only = situation, situation.graph, reply, only
        blocks = code_blocks(reply)
        self._problem = "its code changes nothing" if blocks else _problem_without_code(reply)
        self.blocks = [block for block in blocks if self._is_valid(block)]
        self.changed: list[Node] = []

    def proposal(self, summary: str) -> Proposal:
        """Where it has two versions of one node, the later is its conclusion, and the earlier is tried too."""
        offers = [self._read(self.blocks), self._read(self.blocks[::-1])]
        repairs = [self._completed(offers[0])]
        if offers[1].changes != offers[0].changes:
            repairs.append(self._completed(offers[1]))
        if self._only is None:
            repairs += [self._completed(offer) for offer in self._as_plain_text(offers[0])]
        return self._proposal(repairs, summary)

    def proposal_for_lines(self, first: int, last: int, summary: str) -> Proposal:
        """For an answer that was asked to stand in for some lines of the suspect."""
        file, repairs = self._situation.node.file, []
        for block in reversed(self.blocks):
            edits = merged(self._graph.sources[file], first, last, block.code)
            repairs.append(self._completed(_Offer({file: edit_spans(edits)}, blocks=[(file, block)])) if edits else ())
        return self._proposal(repairs, summary)

    def _proposal(self, repairs: Sequence[Operations], summary: str) -> Proposal:
        candidates = tuple(Candidate(each, summary, SUPPORT) for each in dict.fromkeys(repairs) if each)
        return Proposal(candidates, self._reply.tokens, self._reply.text, "" if candidates else self._problem)

    def _is_valid(self, block: Block) -> bool:
        looks_broken = block.root.has_error or not moved(block.code, "", "    ")
        if looks_broken and (complaint := self._situation.python.complaints([block.code])[0]):
            self._problem = f"line {complaint.line} of its code is not valid Python: {complaint.message}"
            return False
        return True

    def _read(self, blocks: Sequence[Block]) -> _Offer:
        offer = _Offer()
        for block in blocks:
            file = self._file_named_by(block)
            if file in self._situation.protected:
                self._problem = f"it changes {file}, and tests may not be changed"
            elif not file and (path := self._new_file_named_by(block)):
                offer.changes[path] = (CreateFile(path, _without_title(block)),)
                offer.written.append(block.code)
            else:
                self._read_definitions(offer, block, file)
        return offer

    def _file_named_by(self, block: Block) -> str:
        """Prose may speak of the failing test, which says nothing of where the code goes."""
        for path in block.paths:
            files = [file for file in self._graph.sources if _is_same_file(file, path)]
            files.sort(key=lambda file: (file != path, file not in {node.file for node in self._near}))
            if files and (path == block.title or files[0] not in self._situation.protected):
                return files[0]
            if not files and self._is_imported(path):
                return ""
        return ""

    def _new_file_named_by(self, block: Block) -> str:
        return next((path for path in block.paths if self._is_imported(path) and not self._graph.has_file(path)), "")

    def _is_imported(self, path: str) -> bool:
        """By the answer, or by the code that fails for want of it."""
        name = PurePosixPath(path.removesuffix("/__init__.py")).stem
        importing = re.compile(rf"^\s*(from|import) .*\b{re.escape(name)}\b", re.MULTILINE)
        is_missing = any(name in each.name.split(".") for each in self._situation.symptoms if each.kind == "module")
        return self._only is None and (is_missing or any(importing.search(block.code) for block in self.blocks))

    def _read_definitions(self, offer: _Offer, block: Block, file: str) -> None:
        suspect, offered = self._situation.node, list(offered_in(block, block.root))
        originals = [original_of(self._graph, each, file, suspect, self._near) for each in offered]
        known = [node for node in originals if node and node.file not in self._situation.protected]
        homes = [self._homes[each.name] for each in offered if each.name in self._homes]
        file = file or next(node.file for node in (*known, *homes, suspect))
        offer.blocks.append((file, block))
        for index, each in enumerate(offered):
            if node := originals[index]:
                self._take(offer, each, node)
            elif parent := self._parent_for(each, file, known):
                later = (node for node in originals[index:] if node and self._graph.parent(node.id) == parent)
                offer.additions.append(Addition(each, parent, next(later, None), is_certain=False))

    def _parent_for(self, offered: Offered, file: str, known: Sequence[Node]) -> Node | None:
        if home := self._homes.get(offered.name):
            return home
        if not offered.is_method:
            return self._graph.module_of(file)
        near = (*known, self._situation.node)
        holders = (node if node.kind == "class" else self._graph.parent(node.id) for node in near)
        return next((node for node in holders if node and node.kind == "class"), None)

    def _take(self, offer: _Offer, offered: Offered, node: Node) -> None:
        if node.file in self._situation.protected:
            self._problem = f"it changes {node.file}, and tests may not be changed"
        elif node.kind == "class" and not self._is_wanted_whole(node):
            self._take_class(offer, offered, node)
        elif self._only is None or any(_holds(node, each) for each in self._only):
            self._take_whole(offer, offered, node)

    def _is_wanted_whole(self, node: Node) -> bool:
        return self._only is not None and node in self._only

    def _take_class(self, offer: _Offer, offered: Offered, node: Node) -> None:
        """Member by member, as the answer may leave out those that stay."""
        children = self._graph.children(node.id)
        for member in offered.members:
            if original := closest(self._graph, member, children):
                self._take(offer, member, original)
            else:
                is_certain = self._only is None or member.name.endswith("__")
                first_method = next((child for child in children if child.kind == "function"), None)
                offer.additions.append(
                    Addition(member, node, first_method if member.kind == "variable" else None, is_certain)
                )
        if self._only is None and (edits := self._header_edits(offered, node)):
            offer.changes[node.id] = edit_spans(edits)
            offer.written.append(edits[0].text)

    def _header_edits(self, offered: Offered, node: Node) -> Edits:
        """To leave the bases out is only laziness."""
        source = self._graph.sources[node.file]
        old, new = definition(source, node), offered.syntax
        ends = [next((part.end_point.row for part in each.children if part.type == ":"), 0) + 1 for each in (old, new)]
        if old.child_by_field_name("superclasses") and not new.child_by_field_name("superclasses"):
            return ()
        header = offered.block.source.lines(offered.statement.start_point.row + 1, ends[1])
        if not all(each.partition("#")[0].rstrip().endswith(":") for each in (header, source.lines(ends[0], ends[0]))):
            return ()
        return merged(source, node.start_line, ends[0], header)

    def _take_whole(self, offer: _Offer, offered: Offered, node: Node) -> None:
        source = self._graph.sources[node.file]
        if has_placeholder(offered.text, source.lines(node.start_line, node.end_line)):
            self._problem = f"it leaves out some of `{node.qualname}`, which must be written whole"
        elif edits := merged(source, node.start_line, node.end_line, offered.text):
            after = source.edited(edits)
            last = node.end_line + after.line_of(len(after.code)) - source.line_of(len(source.code))
            is_parsed = not (source.tree.root_node.has_error or after.tree.root_node.has_error)
            replacement = Replace(node.id, after.lines(node.start_line, last))
            offer.changes[node.id] = (replacement,) if is_parsed else edit_spans(edits)
            offer.written.append(offered.text)
            self.changed += [node] * (node not in self.changed)

    def _as_plain_text(self, by_node: _Offer) -> list[_Offer]:
        """The answer read as whole files, or as a few lines, for what lies outside its definitions."""
        offers = []
        for file, block in by_node.blocks:
            edits = whole_file_edits(self._graph, file, block)
            if not (edits or by_node.changes):
                edits = fragment_edits(self._graph, [self._situation.node, *self._near], block)
            others = {key: each for key, each in by_node.changes.items() if self._file_of(key) != file}
            if edits and edits[0].file not in self._situation.protected:
                changes = others | {file: edit_spans(edits)}
                offers.append(_Offer(changes, blocks=[(edits[0].file, block)], written=by_node.written))
        return offers

    def _file_of(self, key: str) -> str:
        return self._graph.node(key).file if key in self._graph else key

    def _completed(self, offer: _Offer) -> Operations:
        operations = [spec for each in offer.changes.values() for spec in each]
        try:
            operations += additions_needed(self._graph, offer.additions, offer.written, self._homes.keys())
            if not operations or self._situation.symptoms:
                operations += self._rebindings(offer, everywhere=not operations)
            return with_imports(self._graph, operations, offer.blocks)
        except RegraftError as error:
            self._problem = str(error).rstrip(".")
            return ()

    def _rebindings(self, offer: _Offer, *, everywhere: bool) -> list[OperationSpec]:
        """A model guesses at imports that it was not shown, so they count only alone, or where one is broken."""
        broken = {frame.file for symptom in self._situation.symptoms for frame in symptom.frames[-1:]}
        blocks = [(file, block) for file, block in offer.blocks if file not in offer.changes]
        return [
            spec
            for file, block in blocks
            if everywhere or file in broken
            for spec in rebindings(self._graph, file, block)
        ]

    @cached_property
    def _near(self) -> list[Node]:
        situation = self._situation
        suspects = [self._graph.node(suspect.node) for suspect in situation.suspects]
        ran = nodes_run_by(self._graph, situation.outcome, situation.failing)
        return [node for node in (*suspects, *ran, *(self._only or ())) if node.file not in situation.protected]

    @cached_property
    def _homes(self) -> dict[str, Node]:
        return missing_homes(self._situation)


def _problem_without_code(reply: Reply) -> str:
    if reply.ending == "thinking":
        return "the answer was all thinking, and no code"
    return "the answer was cut off before its code was whole" if reply.ending == "cut" else "the answer held no code"


def _is_same_file(file: str, path: str) -> bool:
    return f"/{file}".endswith(f"/{path}") or path.endswith(f"/{file}")


def _holds(outer: Node, inner: Node) -> bool:
    return outer.file == inner.file and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _without_title(block: Block) -> str:
    first, _, rest = block.code.lstrip("\n").partition("\n")
    return rest.lstrip("\n") if block.title and block.title in first else block.code
