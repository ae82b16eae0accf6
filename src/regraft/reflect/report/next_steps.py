"""What the user can do with a run now."""

import shlex

from msgspec import Struct

from regraft.reflect.engine.stopping import LITTLE_EXPECTED
from regraft.reflect.report.result import Result

# A budget counts what the run has spent, so one that goes on needs a larger one.
_MORE_SECONDS = 300


class NextStep(Struct, frozen=True):
    sentence: str
    # Quoted for a POSIX shell. None where there is nothing to type.
    command: str | None = None


def next_steps(result: Result) -> list[NextStep]:
    """The most useful first. There is always one."""
    if result.decision in ("applying", "undoing"):
        steps = [_step("Finish writing the files, as that was cut off.", "resume", result.run)]
    elif result.decision == "applied":
        steps = _after_applying(result)
    elif result.decision in ("rejected", "undone"):
        steps = _after_turning_down(result)
    else:
        steps = _patches_on_offer(result) + _ways_to_go_on(result)
    if result.plan:
        steps.append(_step("See the suspects, the patch and what was tried, in a browser.", "report", result.run))
    return steps


def _after_applying(result: Result) -> list[NextStep]:
    steps = [_step("The patch is applied. Take it back if you change your mind.", "undo", result.run)]
    if result.failures.keys() - result.excused.keys():
        steps.append(_new_run(result, "Some tests still fail: start a new run for them, in the repo's folder."))
    return steps


def _after_turning_down(result: Result) -> list[NextStep]:
    steps = [_with_hint(result, "Look for another patch: say what was wrong with this one.")]
    if result.decision == "undone":
        steps.append(_step("Write the same patch again.", "approve", result.run, *_naming_the_patch(result)))
    return steps + _updating_tests(result)


def _naming_the_patch(result: Result) -> list[str]:
    """The options with which `approve` wrote the run's patch."""
    for choice in result.question.choices if result.question else ():
        if choice.diff == result.diff:
            return ["--choice", str(choice.number)]
    if result.doubted and result.doubted.diff == result.diff:
        return ["--doubted"]
    return []


def _patches_on_offer(result: Result) -> list[NextStep]:
    run, steps = result.run, []
    if result.decision == "waiting":
        steps.append(_step("Read the patch, and write it into your code.", "approve", run))
        steps.append(_step("Or turn it down.", "reject", run))
    if result.doubted and result.doubted.unproven:
        steps.append(_step("Finish the proof: run the whole suite on the patch.", "resume", run, *_more_time(result)))
    if result.question:
        for choice in result.question.choices:
            sentence = f"Write patch {choice.number}, if it is right that {result.question.call} {choice.result}."
            steps.append(_step(sentence, "approve", run, "--choice", str(choice.number)))
    elif result.doubted and result.doubted.undoes:
        steps.append(_step("If your change was a slip, write the patch that undoes it.", "approve", run, "--doubted"))
    elif result.doubted:
        steps.append(_step("Read the doubted patch, and write it if it is right.", "approve", run, "--doubted"))
    return steps + _updating_tests(result)


def _updating_tests(result: Result) -> list[NextStep]:
    undoes = result.doubted and result.doubted.undoes
    if undoes or (result.cause and result.status == "unrepaired"):
        return [_step("If you meant your change, update the tests.", "resume", result.run, "--update-tests")]
    return []


def _ways_to_go_on(result: Result) -> list[NextStep]:
    if result.status == "passing":
        return [NextStep("No test fails, so there is nothing to do.")]
    if result.status == "unfinished":
        return [_step("Go on from where the run stopped.", "resume", result.run)]
    if result.status == "error":
        return [_after_an_error(result)]
    if result.status != "unrepaired" or (result.doubted and result.doubted.undoes):
        return []
    if not result.failures.keys() - result.excused.keys():
        return [_new_run(result, "Make the unstable tests give the same result each time, then start a new run.")]
    steps = []
    if result.suspects and not result.doubted:
        first = result.suspects[0]
        place = f"{first.file}:{first.lines[0]}" if first.lines else first.file
        steps.append(NextStep(f"Look at {place}, where the fault most likely is."))
    if LITTLE_EXPECTED in result.reason:
        sentence = "Let the model try its less likely ideas too."
        steps.append(_step(sentence, "resume", result.run, "--thorough", *_more_time(result)))
    if result.plan:
        steps.append(_with_hint(result, "Go on with a hint: say where the fault is, or what the code should do."))
    elif not (steps or result.doubted):
        steps.append(NextStep("Read the failures: they lead to no code that regraft may edit."))
    return steps


def _after_an_error(result: Result) -> NextStep:
    # `resume` takes none of the options that let something into the sandbox.
    if any(excuse.reason == result.reason for excuse in result.excused.values()):
        return _new_run(result, "Give the tests what they lack, then start a new run in the repo's folder.")
    if "--max-seconds" in result.reason:
        return _step("Go on with more time.", "resume", result.run, *_more_time(result))
    return _step("Deal with the error, then go on.", "resume", result.run)


def _with_hint(result: Result, sentence: str) -> NextStep:
    return _step(sentence, "resume", result.run, "--hint", "your hint", *_more_time(result))


def _more_time(result: Result) -> list[str]:
    return ["--max-seconds", str(round(result.seconds + 2 * result.suite_seconds) + _MORE_SECONDS)]


def _new_run(result: Result, sentence: str) -> NextStep:
    return _step(sentence, "repair", *(["--command", result.command] if result.command else []))


def _step(sentence: str, *words: str) -> NextStep:
    return NextStep(sentence, shlex.join(["regraft", *words]))
