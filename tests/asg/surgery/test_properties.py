"""Each operation leaves code that compiles, the other bytes as they were, and the graph changed only as asked."""

from hypothesis import given
from hypothesis import strategies as st

from regraft.asg import surgery
from regraft.asg.surgery import Import
from tests.asg.surgery.programs import programs


def shape(graph):
    nodes = {node.id for node in graph.nodes if node.kind != "external"}
    return nodes, {(edge.source, edge.target, edge.kind) for edge in graph.edges}


def checked(operation):
    """The shape of the graph before and after, once the files are seen to be sound."""
    for path, old in operation.before.sources.items():
        new = operation.graph.sources[path]
        compile(new.data, path, "exec")
        edits = [edit for edit in operation.patch if edit.file == path]
        touched = {line for edit in edits for line in range(old.line_of(edit.start), old.line_of(edit.end) + 1)}
        rest = iter(new.data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True))
        lines = enumerate(old.data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True), 1)
        assert all(line in rest for number, line in lines if number not in touched)
        assert old.data.startswith(b"\xef\xbb\xbf") == new.data.startswith(b"\xef\xbb\xbf")
        assert new.data.count(b"\r\n") == new.data.count(b"\n") * (b"\r\n" in old.data)
    return shape(operation.before), shape(operation.graph)


@given(programs(), st.sampled_from(["p.lib", "p.lib.Box", "p.app"]), st.sampled_from(["", "    ", "\t"]))
def test_add_node_adds_that_node(program, parent, margin):
    operation = surgery.add_node(program.graph, parent, f"{margin}def new(self):\n{margin}   return 1")
    (nodes, edges), after = checked(operation)
    assert after == (nodes | {f"{parent}.new"}, edges | {(parent, f"{parent}.new", "contains")})
    assert all(edit.start == edit.end for edit in operation.patch)


@given(programs(), st.sampled_from([Import("math"), Import("os", "sep", "s"), Import("p.lib", "Box")]))
def test_add_import_binds_the_name_and_pruning_unbinds_it(program, wanted):
    added = surgery.add_import(program.graph, "p/app.py", wanted)
    (nodes, edges), (new_nodes, new_edges) = checked(added)
    assert new_nodes == nodes
    assert new_edges >= edges
    assert {(source, kind) for source, _, kind in new_edges - edges} <= {("p.app", "imports")}
    assert surgery.unused_imports(added.graph, "p/app.py") == {wanted.bound}
    assert checked(surgery.prune_import(added.graph, "p/app.py", wanted.bound))[1] == (nodes, edges)


@given(programs(), st.data())
def test_prune_node_takes_out_that_node(program, data):
    gone = data.draw(st.sampled_from(["p.lib.Box.f0", *(f"p.lib.{name}" for name in program.functions)]))
    (nodes, edges), after = checked(surgery.prune_node(program.graph, gone))
    assert after == (nodes - {gone}, {edge for edge in edges if gone not in edge})


@given(programs())
def test_prune_edge_takes_out_that_edge(program):
    graph = surgery.add_import(program.graph, "p/lib.py", Import("math")).graph
    (edge,) = [edge for edge in graph.edges_from("p.lib", "imports") if edge.target == "math"]
    (nodes, edges), after = checked(surgery.prune_edge(graph, edge))
    assert after == (nodes, edges - {("p.lib", "math", "imports")})


@given(programs(), st.data())
def test_replace_node_changes_that_node(program, data):
    name = data.draw(st.sampled_from(program.functions))
    node = program.graph.node(f"p.lib.{name}")
    own = program.graph.sources[node.file].lines(node.start_line, node.end_line)
    assert surgery.replace_node(program.graph, node.id, own).patch == ()
    (nodes, edges), after = checked(surgery.replace_node(program.graph, node.id, f"  def {name}(x):\n     return x"))
    assert after == (nodes, {edge for edge in edges if edge[0] != node.id})


@given(programs(), st.data())
def test_rename_gives_the_same_graph_under_another_name(program, data):
    old = f"p.lib.{data.draw(st.sampled_from(program.functions))}"
    operation = surgery.rename(program.graph, old, "renamed")
    (nodes, edges), after = checked(operation)
    mapped = {old: "p.lib.renamed"}
    assert after == ({mapped.get(id, id) for id in nodes}, {tuple(mapped.get(x, x) for x in edge) for edge in edges})
    undone = surgery.rename(operation.graph, "p.lib.renamed", old.rpartition(".")[2])
    assert undone.graph.sources == program.graph.sources


@given(programs(), st.data())
def test_rewire_moves_every_edge_and_no_other(program, data):
    old = f"p.lib.{data.draw(st.sampled_from(program.functions))}"
    graph = surgery.add_node(program.graph, "p.lib", "def other(x): ...").graph
    (nodes, edges), after = checked(surgery.rewire(graph, graph.references_to(old), "other"))
    moved = {(one, "p.lib.other" if two == old and kind != "contains" else two, kind) for one, two, kind in edges}
    assert after == (nodes, moved)


@given(programs())
def test_every_cut_leaves_the_calls_and_ends_the_cycle(program):
    graph = surgery.add_node(program.graph, "p.app", "def hook(): ...").graph
    graph = surgery.add_node(graph, "p.lib", "def back():\n    return hook()").graph
    graph = surgery.add_import(graph, "p/lib.py", Import("p.app", "hook")).graph
    found = surgery.cuts(graph, ["p.app", "p.lib"])
    assert found[0].operation.patch == surgery.cut_cycle(graph, ["p.app", "p.lib"]).patch
    for cut in found:
        (nodes, edges), (new_nodes, new_edges) = checked(cut.operation)
        assert new_nodes == nodes
        assert {edge for edge in new_edges if edge[2] == "calls"} == {edge for edge in edges if edge[2] == "calls"}
        if cut.summary.startswith("defer"):
            between = (edge for edge in cut.operation.graph.edges if {edge.source, edge.target} == {"p.app", "p.lib"})
            assert len({edge.source for edge in between if not edge.deferred}) == 1
