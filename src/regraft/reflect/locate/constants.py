"""Evidence for wrong values. A constant is set on import, so a test covers it by running a line that reads it."""

from dataclasses import replace

from regraft.reflect.locate.code import Code
from regraft.reflect.locate.scene import Scene


def with_constants(code: Code, scene: Scene) -> Scene:
    """Add the constants that the test and the code that it ran read, and those that these are made from."""
    if scene.result.kind == "collection":
        return scene
    readers = [spot for spot in scene.spots if code.in_a_function(spot)]
    functions = {code.runner(spot) for spot in readers}
    readers += [(node.file, line) for node in scene.test_nodes for line in code.own_lines(node)]
    pending = {constant for spot in readers for constant in code.constants_at(spot)}
    pending.update(constant for function in functions for constant in code.defaults(function))
    classes = {node for spot in readers for node in code.named_at(spot) if node.kind == "class"}
    members = (member for node in classes for member in code.graph.members(node.id).values())
    pending.update(member for member in members if code.editable(member.file) and code.read_unseen(member))
    spots = set(scene.spots)
    while pending:
        constant = pending.pop()
        new = {(constant.file, line) for line in code.own_lines(constant)} - spots
        spots |= new
        pending.update(part for spot in new for part in code.constants_at(spot))
    return replace(scene, spots=frozenset(spots))
