"""What the user says of the fault's place outweighs what the tests suggest."""

import re

from msgspec.structs import replace

from regraft.reflect.locate.suspect import FailureGroup, Suspect

# Added to a suspect's score, which is at most 1, and multiplying it.
_NAMED_NODE, _NAMED_FILE = 1.0, 5


def with_hint(group: FailureGroup, hint: str) -> FailureGroup:
    words = set(re.findall(r"\w+", hint))

    def weighed(suspect: Suspect) -> Suspect:
        if suspect.qualname.rpartition(".")[2] in words:
            return replace(suspect, score=suspect.score + _NAMED_NODE, why=f"The hint names it. {suspect.why}")
        in_named_file = re.search(rf"\b{re.escape(suspect.file.rpartition('/')[2])}\b", hint)
        return replace(suspect, score=suspect.score * _NAMED_FILE) if in_named_file else suspect

    suspects = sorted(map(weighed, group.suspects), key=lambda suspect: -suspect.score)
    total = sum(suspect.score for suspect in suspects)
    return replace(group, suspects=tuple(replace(suspect, score=suspect.score / total) for suspect in suspects))
