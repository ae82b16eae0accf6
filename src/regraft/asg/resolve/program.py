"""All files, resolved against each other."""

from collections.abc import Collection, Mapping, Sequence

from regraft.asg.extract.facts import Class, Facts
from regraft.asg.resolve.certainty import Certainty
from regraft.asg.resolve.classes import Classes
from regraft.asg.resolve.flow import Flow
from regraft.asg.resolve.layout import Layout
from regraft.asg.resolve.members import Members
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.nodes import Nodes
from regraft.asg.schema import Node
from regraft.asg.source import Source


class Program:
    def __init__(
        self, facts: Mapping[str, Facts], sources: Mapping[str, Source], opaque: Collection[str], package: str
    ) -> None:
        files = list(facts.values())
        self.facts, self.sources = facts, sources
        self.layout = Layout(facts, opaque, package)
        self.names = Names(self.layout)
        self.classes = Classes(self.names, (defined for found in files for defined in found.classes))
        self.members = Members(self.names, self.classes)
        self.flow = Flow(self.names, self.classes, self.members, files)
        self.certainty = Certainty(self.names, self.classes, self.flow, files)
        self.nodes = Nodes(self.layout, facts, sources)
        self._classes = {self.nodes.ids[defined.definition]: defined for found in files for defined in found.classes}

    def members_of(self, node: Node) -> dict[str, Node]:
        found: dict[str, Sequence[Origin]] = {}
        if node.kind == "module":
            module = self.layout.by_file[node.file]
            found = {name: self.names.member(module, name) for name in self.names.listed(module)}
        elif defined := self._classes.get(node.id):
            bases = [base for base in self.classes.order(defined) if type(base) is Class]
            names = sorted({name for base in bases for name in (*base.variables, *base.fields)})
            found = {name: self.classes.lookup(defined, name, True, True) for name in names}
        ids = {name: self.nodes.existing(origins) for name, origins in found.items()}
        return {name: self.nodes.by_id[id] for name, id in ids.items() if id}
