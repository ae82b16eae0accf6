"""How a run ended and where the faults are, for a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.text import Text

from regraft.reflect.engine.checking import Check
from regraft.reflect.engine.location import Location
from regraft.reflect.gate.verdict import Audit
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.report.next_steps import next_steps
from regraft.reflect.report.result import Doubted, QuestionReport, Result
from regraft.reflect.report.text import counted, diff_text, likelihood, shown

STATUS_STYLES = {"passing": "green", "repaired": "green", "partial": "yellow", "error": "red"}
_MOST_LISTED = 8
_MOST_REFUSED = 2


def outcome(result: Result) -> Iterator[Text]:
    yield from _diagnosis(result.diagnosis)
    if result.diff:
        yield from (diff_text(result.diff), Text())
    yield shown(result.status, f"bold {STATUS_STYLES.get(result.status, 'yellow')}") + shown(f"  {result.reason}")
    if result.doubted and result.doubted.diff == result.diff:
        yield from _section(f"Doubted, because {result.doubted.reason}", _evidence(result))
    elif result.question and any(choice.diff == result.diff for choice in result.question.choices):
        yield from _section(f"Chosen by your answer about {result.question.call}", _evidence(result))
    elif result.diff:
        yield from _section("Why it is believed", _evidence(result))
    left = {test: failure for test, failure in result.failures.items() if test not in result.excused}
    yield from _section("Still failing", _failures(left))
    yield from _section("Left out", _excuses({test: excuse.reason for test, excuse in result.excused.items()}))
    if result.status == "unrepaired" and not (result.applied or (result.doubted and result.doubted.undoes)):
        values = {hypothesis.node: hypothesis.values for hypothesis in result.plan if hypothesis.values}
        yield from _section("Where the fault most likely is", _suspects(result.suspects[:3], values))
        yield from _section("What was tried", _attempts(result))
    for refusal in result.refused[:_MOST_REFUSED] if result.status != "repaired" else ():
        yield from (Text(), shown(f"Refused, because {refusal.reason}:", "bold red"), diff_text(refusal.diff))
    if result.doubted and result.doubted.diff != result.diff:
        yield from _doubted(result.doubted, result.question)
    yield from _section("About libraries", map(shown, result.advice))
    yield from (Text(), shown(_costs(result), "dim"))


def _diagnosis(sentences: Sequence[str]) -> Iterator[Text]:
    for sentence in sentences:
        yield from (shown(sentence, "bold"), Text())


def _doubted(doubted: Doubted, question: QuestionReport | None) -> Iterator[Text]:
    if doubted.undoes and not question:
        yield from (Text(), diff_text(doubted.diff), Text(), shown(doubted.warning, "bold yellow"))
        return
    yield from (Text(), shown(f"Doubted, because {doubted.reason}:", "bold yellow"))
    if not question:
        yield from (diff_text(doubted.diff), shown(doubted.test))
        return
    for choice in question.choices:
        yield from (Text(), shown(f"With patch {choice.number}, {question.call} {choice.result}:", "bold"))
        yield diff_text(choice.diff)


def test_to_keep(question: QuestionReport, number: int) -> Iterator[Text]:
    choice = question.choices[number - 1]
    if choice.test:
        yield from (Text(), shown("Keep your answer as a test:", "bold"), Text(), shown(choice.test))
    else:
        yield from (Text(), shown(f"Keep your answer as a test: {question.call} {choice.result}.", "bold"))


def what_next(result: Result) -> Iterator[Text]:
    yield from (Text(), Text("What to do next", "bold"))
    for step in next_steps(result):
        yield shown(f"  {step.sentence}")
        if step.command:
            yield shown(f"    {step.command}", "bold cyan")


def location(found: Location, most: int) -> Iterator[Text]:
    if not (found.failures or found.environment):
        yield shown("Nothing failed.", "green")
    yield from _diagnosis(found.diagnosis)
    for group in found.groups:
        yield from _failures({test: found.failures[test] for test in group.tests[:1]})
        if len(group.tests) > 1:
            yield shown(f"  and {counted(len(group.tests) - 1, 'more failure')} with the same cause", "dim")
        suspects = list(_suspects(group.suspects[:most], {})) or [shown("It reaches no code that may be edited.")]
        yield from (Text("  ") + line for line in suspects)
        yield Text()
    yield from _section("Not a fault of the code", _excuses(found.environment))


def verdict(check: Check) -> Iterator[Text]:
    style = STATUS_STYLES.get(check.status, "red" if check.verdict == "refused" else "yellow")
    yield shown(check.verdict, f"bold {style}") + shown(f"  {check.reason}")
    mended = [shown(f"{'tests':12}", "green") + shown(f"it mends {counted(len(check.mended), 'test')}")]
    yield from _section("What was checked", [*mended, *map(_audit, check.audits)] if check.audits else ())
    yield from _section("Still failing", _failures(check.failures))


def _audit(audit: Audit) -> Text:
    return shown(f"{audit.name:12}", "green" if audit.passed else "red") + shown(audit.reason)


def _section(title: str, lines: Iterable[Text]) -> Iterator[Text]:
    if body := [Text("  ") + line for line in lines]:
        yield from (Text(), shown(title, "bold"), *body)


def _evidence(result: Result) -> Iterator[Text]:
    for operation in result.operations:
        yield shown(f"{operation.proposer:12}", "cyan") + shown(operation.summary)
    for evidence in dict.fromkeys(operation.evidence for operation in result.operations if operation.evidence):
        yield shown(f"{'evidence':12}", "green") + shown(evidence)
    yield shown(f"{'tests':12}", "green") + shown(f"it mends {counted(result.mended, 'test')}")
    yield from map(_audit, result.audits)


def _failures(failures: Mapping[str, str]) -> Iterator[Text]:
    for test, failure in list(failures.items())[:_MOST_LISTED]:
        yield shown(test, "red") + shown(f"  {failure}")
    if len(failures) > _MOST_LISTED:
        yield shown(f"and {len(failures) - _MOST_LISTED} more, which --json names", "dim")


def _excuses(reasons: Mapping[str, str]) -> Iterator[Text]:
    for reason in dict.fromkeys(reasons.values()):
        tests = [test for test in reasons if reasons[test] == reason]
        more = f" and {len(tests) - _MOST_LISTED} more" * (len(tests) > _MOST_LISTED)
        yield shown(", ".join(tests[:_MOST_LISTED]) + more, "yellow") + shown(f"  {reason}")


def _suspects(suspects: Iterable[Suspect], values: Mapping[str, str]) -> Iterator[Text]:
    for rank, suspect in enumerate(suspects, 1):
        place = f"{suspect.file}:{suspect.lines[0]}" if suspect.lines else suspect.file
        chance = shown(f"  {likelihood(rank, suspect.score)}")
        yield shown(f"{rank}. ") + shown(suspect.qualname, "bold") + shown(f"  {place}", "cyan") + chance
        yield shown(f"   {suspect.why}", "dim")
        if suspect.node in values:
            yield shown(f"   In the test: {suspect.qualname}{values[suspect.node]}")


def _attempts(result: Result) -> Iterator[Text]:
    for proposer in dict.fromkeys(hypothesis.proposer for hypothesis in result.plan if hypothesis.tried):
        hypotheses = [hypothesis for hypothesis in result.plan if hypothesis.proposer == proposer and hypothesis.tried]
        tried, refused = sum(b.tried for b in hypotheses), sum(b.turned_down for b in hypotheses)
        nodes = ", ".join(dict.fromkeys(hypothesis.qualname for hypothesis in hypotheses))
        passed = f"; {refused} made the failing test pass, but broke another or cheated" * bool(refused)
        yield shown(f"{proposer:12}", "cyan") + shown(f"{counted(tried, 'change')} to {nodes}{passed}")


def _costs(result: Result) -> str:
    tokens = result.tokens
    model = f"{result.model}, {tokens.prompt:,} tokens in and {tokens.completion:,} out" if result.model else "no model"
    spent = (f"run {result.run}", f"{result.seconds:.1f} s", f"{counted(result.candidates, 'change')} tried", model)
    return " | ".join((*spent, f"sandbox: {result.sandbox}") if result.sandbox else spent)
