"""What the tests know about a failure, in few words."""

import re
from collections.abc import Container, Iterable
from itertools import zip_longest
from textwrap import dedent

from regraft.asg.lines import logical_lines
from regraft.reflect.causes.history.change import node_of
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.prompt import libraries
from regraft.sandbox.outcome import COMMAND, Failure, Frame, TestResult

_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)|(?<=\.\.\.)[0-9a-fx]{6,}(?=>)")
_NESTING = re.compile(r"[\w.]+\.<locals>\.")
_ASSERTION = re.compile(r"assert\b|self\.assert\w+\(")
_NOT_EQUALITY = re.compile(r"^(?!.*==)\s*assert |assert(Not|In|Less|Greater|Is)")
_WANTED_FIRST = re.compile(
    r"""(assert |self\.assert\w+\()\s*"""
    r"""(expected|want|[\[{].*[\]}]\s*(==|,)\s*\w+[.(]|\d+\s*(==|,)|(?P<quote>["']).*?(?P=quote)\s*(==|,))"""
)


def fenced(code: str, language: str = "python") -> str:
    """No run of backticks in the code can close this fence."""
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def clipped(text: str, length: int) -> str:
    """Without memory addresses, which say nothing and make each prompt a new one."""
    text = _NESTING.sub("", _ADDRESS.sub("", text))
    return text if len(text) <= length else text[: max(length - 3, 0)] + "..."


def failure_facts(situation: Situation, scale: float = 1.0) -> str:
    """The first failing test, and how it failed. The same for every suspect, so that it stays in the model's cache."""
    result = situation.failing[0]
    test = test_code(situation, result, int(500 * scale))
    what = "Importing the code" if result.kind == "collection" else "This test" if test else "The test"
    name = clipped(result.id.rpartition("::")[2], 100)
    opening = f"{what} fails:\n{fenced(test)}" if test else f"{what} fails ({name})."
    opening = "The program crashes." if result.id == COMMAND else opening
    rows = [opening, test_values(result, test, int(70 * scale)), _how(situation, result, scale)]
    return paragraphs(
        "\n".join(filter(None, rows)),
        last_change(situation, scale),
        libraries.of_failure(situation, scale),
        hint(situation),
    )


def test_values(result: TestResult, test: str, length: int) -> str:
    """What the test reads and does not spell out: its parameters."""
    frames = result.failure.frames if result.failure else ()
    values = next((frame.values for frame in frames if frame.file == result.file), {})
    unset = [name for name in values if re.search(rf"(?<![\w.]){re.escape(name)}\b(?! ?=[^=])", test)]
    given = [(name, values[name]) for name in unset if not re.search(rf"\b{re.escape(name)} = ", test)]
    shown = _values([(name, value) for name, value in given if not value.startswith("<")][:4], length)
    return f"with {shown}" if shown else ""


def last_change(situation: Situation, scale: float) -> str:
    """What broke the tests, or else what was last done to the first suspect."""
    breakage, pieces = situation.breakage, situation.change.pieces if situation.change else ()
    first = {each.node for each in situation.suspects[:1]}
    near = (piece for piece in pieces if (node := node_of(situation.graph, piece)) and node.id in first)
    rows: list[str] = []
    for piece in breakage.pieces if breakage else near:
        if piece.kind == "lines":
            rows += [f"-{row}" for row in piece.old.splitlines()] + [f"+{row}" for row in piece.new.splitlines()]
    if not rows:
        return ""
    opening = "The test passed before this change:" if breakage else "The author has just made this change:"
    diff = clipped("\n".join(rows), int(600 * scale))
    return f"{opening}\n{fenced(diff, 'diff')}"


def hint(situation: Situation) -> str:
    return f"The author says: {clipped(situation.hint, 1000)}" if situation.hint else ""


def test_code(situation: Situation, result: TestResult, length: int) -> str:
    """The test up to the statement that failed, or as much of its end as fits."""
    frames = result.failure.frames if result.failure and result.kind == "test" else ()
    frame = next((frame for frame in frames if frame.file == result.file), None)
    node = frame and frame.file in situation.graph.sources and situation.graph.node_at(frame.file, frame.line)
    if not frame or not node:
        return ""
    while (outer := situation.graph.parent(node.id)) and outer.kind == "function":
        node = outer
    text = situation.graph.sources[frame.file].lines(node.start_line, node.end_line)
    lines = [line for line in logical_lines(text, node.start_line) if line.first <= frame.line]
    start = next((index for index, line in enumerate(lines) if line.word in ("def", "async")), len(lines))
    # The assertions that held say nothing of the failure.
    held = [line for line in lines[:-1] if _ASSERTION.match(line.code) and line.depth <= lines[-1].depth]
    rows = [line.text for line in lines[start:] if not line.is_docstring and line not in held]
    if rows:
        rows[0] = f"{lines[start].indent}def {node.name}():"
    # Where a `with` failed, as pytest.raises does, the call that matters is inside it.
    if lines and (lines[-1].opens_block or lines[-1].code.startswith("@")):
        rows += [line.text for line in logical_lines(text, node.start_line)[len(lines) :][:1]]
    while len(rows) > 2 and sum(map(len, rows)) > length:
        del rows[1]
    return clipped(dedent("\n".join(rows)), length + 200)


def call_facts(situation: Situation, scale: float = 1.0) -> str:
    """What reached the suspect in its last call, and what came of it."""
    if not situation.calls:
        return ""
    call, length = situation.calls[-1], int(80 * scale)
    arguments = clipped(_values(call.arguments.items(), length), 3 * length)
    ending = (
        f"raised {call.raised.partition(':')[0]}"
        if call.raised
        else f"returned {call.returned}"
        if call.returned
        else "did not end"
    )
    return f"In that test, {situation.node.name}({arguments}) {clipped(ending, 2 * length)}."


def error_line(failure: Failure, length: int) -> str:
    message = failure.message.strip().partition("\n +  where ")[0]
    return clipped(f"{failure.error}: {message}" if message else failure.error, length)


def account(result: TestResult, tests: Container[str], scale: float = 1.0) -> str:
    """How a test failed. The sides of a comparison stand as written, as either may be the wanted one."""
    failure = result.failure
    if not failure:
        return "It never ends." if result.status == "hung" else "It crashes the interpreter."
    frames = [frame for frame in failure.frames if frame.in_repo and frame.file not in tests]
    rows = ["It never ends."] * (result.status == "hung") + [
        _place(frame) for frame in frames[-max(2, int(2 * scale)) :]
    ]
    rows.append(error_line(failure, int(300 * scale)))
    if failure.compared and not all(side in rows[-1] for side in failure.compared):
        left, right = _from_parting(*failure.compared, int(200 * scale))
        rows += [f"Left side: {left}", f"Right side: {right}"]
    return "\n".join([*rows, *_background(failure, tests, scale)])


def _background(failure: Failure, tests: Container[str], scale: float) -> list[str]:
    rows = [f"The response was: {clipped(failure.response, int(240 * scale))}"] if failure.response else []
    if failure.cause:
        rows.append(f"It came from {error_line(failure.cause, int(120 * scale))}")
        inside = [frame for frame in failure.cause.frames if frame.in_repo and frame.file not in tests]
        rows += [_place(frame) for frame in inside[-1:] if frame not in failure.frames]
    return rows


def _how(situation: Situation, result: TestResult, scale: float) -> str:
    failure, protected = result.failure, situation.protected
    if not failure:
        return "It never ends." if result.status == "hung" else "It crashes the interpreter."
    frames = [frame for frame in failure.frames if frame.in_repo]
    inside = [frame for frame in frames if frame.file not in protected]
    rows = [_place(frame) for frame in inside[-max(1, int(2 * scale)) :]]
    comparison = _comparison(failure, frames[-1].code if frames else "", int(160 * scale))
    rows.append(comparison or error_line(failure, int(240 * scale)))
    rows += _background(failure, protected, scale)
    return "\n".join(["It never ends.", *rows] if result.status == "hung" else rows)


def _comparison(failure: Failure, code: str, length: int) -> str:
    """The two sides of a failed equality, from just before where they part."""
    if not failure.compared or _NOT_EQUALITY.search(code):
        return ""
    got, wanted = failure.compared[::-1] if _WANTED_FIRST.match(code.strip()) else failure.compared
    got, wanted = _from_parting(got, wanted, length)
    return f"Expected: {wanted}\nGot: {got}"


def _from_parting(one: str, other: str, length: int) -> tuple[str, str]:
    parting = next((i for i, (a, b) in enumerate(zip_longest(one, other)) if a != b), 0)
    if max(len(one), len(other)) > length and (same := parting - length // 4) > 0:
        one, other = "..." + one[same:], "..." + other[same:]
    return clipped(one, length), clipped(other, length)


def _place(frame: Frame) -> str:
    return f"In {frame.function}: {clipped(frame.code.strip(), 120)}"


def _values(pairs: Iterable[tuple[str, str]], length: int) -> str:
    """Less the reprs that say only what class an object has."""
    telling = ((name, value) for name, value in pairs if not re.fullmatch(r"<[^<]*( at 0x\w+| object)>", value))
    return ", ".join(f"{name}={clipped(value, length)}" for name, value in telling)
