"""Which files are tests or test configuration. They are never suspects, and never edited."""

import re

from regraft.sandbox.outcome import Outcome

_TEST_PATH = re.compile(
    r"(^|/)(tests?/|test_[^/]*$|[^/]*_tests?\.py$|(tests?|conftest|setup|noxfile|sitecustomize|usercustomize)\.py$)"
    r"|^testing/"
)


class Protected:
    """A container of paths: those named like tests, and those in which pytest found tests other than doctests."""

    def __init__(self, outcome: Outcome) -> None:
        self._collected = {result.file for result in outcome.results if result.kind == "test"}

    def __contains__(self, path: object) -> bool:
        return path in self._collected or bool(_TEST_PATH.search(str(path)))
