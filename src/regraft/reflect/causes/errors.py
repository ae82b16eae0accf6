"""What the text of an error says. No other module knows how Python, pytest or mock word theirs."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from regraft.sandbox.outcome import Failure, TestResult

SymptomKind = Literal["syntax", "cycle", "module", "name", "export", "member", "keyword"]
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
# Looked for in any message, since a test runner may only quote the error, in a repr that escapes the quotes.
_WORDINGS: tuple[tuple[SymptomKind, str], ...] = (
    ("cycle", r"partially initialized module '(?P<owner>[\w.]+)'"),
    ("cycle", r"cannot access submodule '(?P<name>\w+)' of module '(?P<owner>[\w.]+)'"),
    ("export", r"cannot import name '(?P<name>\w+)' from (?:partially initialized module )?'(?P<owner>[\w.]+)'"),
    ("export", r"module '(?P<owner>[\w.]+)' (?:from '[^']*' )?has no attribute '(?P<name>\w+)'"),
    ("export", r"<module '(?P<owner>[\w.]+)'.*> (?:does not have the|has no) attribute '(?P<name>\w+)'"),
    ("module", r"No module named '(?P<name>[\w.]+)'"),
    ("name", r"name '(?P<name>\w+)' is not defined"),
    ("name", r"(?:local|free) variable '(?P<name>\w+)' (?:referenced before|where it is not associated)"),
    ("member", r"'(?P<owner>[\w.]+)' object has no attribute '(?P<name>\w+)'"),
    ("member", r"type object '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    (
        "member",
        r"<(?:class ')?(?!module )(?P<owner>[\w.]+)[^>]*> (?:does not have the|has no) attribute '(?P<name>\w+)'",
    ),
    ("keyword", r"\b(?P<owner>[\w.<>]{1,200})\(\) got an unexpected keyword argument '(?P<name>\w+)'"),
)
_UNFIT_CALL = re.compile(r"([\w.<>]+)\(\) (?:got|missing|takes) ")
_UNFIT_TYPE = re.compile(r"'(\w+)' (?:object|and) |(?:type|and|for [\w ()+~-]+:) '(\w+)'")
_CONVERSIONS = {
    "not subscriptable": ("list",),
    "has no len()": ("list",),
    "unhashable": ("tuple", "frozenset"),
    "expected str": ("str",),
    "concatenate str": ("str",),
    "'str'": ("int", "float", "str"),
    "'float'": ("int", "round"),
    "changed size during": ("list",),
}
_UNRAISED = re.compile(r"DID NOT RAISE (?:<class ')?(?:\w+\.)*(\w+)|^(\w+) not raised")
_NETWORK = re.compile(
    r"(\[Errno -?\d+\]|failed:|Error \d+ connecting to \S+) (Network is unreachable|Connection refused|No route to host"
    r"|Name or service not known|Temporary failure in name resolution|nodename nor servname|No address associated"
    r"|Connect call failed)|Failed to establish a new connection|All connection attempts failed"
)
_DENIED = re.compile(r"\[Errno \d+\] (Permission denied|Operation not permitted|Read-only file system)")
_FILE_ERROR = re.compile(r"\[Errno \d+\] (?P<reason>[\w -]+): b?(?:\w*Path\()?['\"](?P<path>[^'\"]+)['\"]")
_GOING = re.compile(r"(?i)deprecat|removed|renamed|moved|instead")
_ADVICE = re.compile(
    r"(?i:\b(?:use|renamed to|renamed|replaced (?:by|with)|in favou?r of|moved to|did you mean:?|alias (?:for|of))"
    r"(?: the| builtin| new| method| function| parameter| argument| keyword)*) [`'\"]*(?P<name>[A-Za-z_][\w.:]*\w)"
)
_OFFER = re.compile(
    r"(?i)\b(?:did you mean|choices are|(?:must be|expected) one of|(?:valid|available|allowed)(?: \w+)?(?: are|:))"
    r"(?P<names>[^?\n]*)"
)
_INVALID_FIELD = re.compile(
    r"""["']loc["']: ?[\[(][^\])]*?["'](\w+)["'],?[\])]"""  # FastAPI
    r"""|^(?:\S+\.)?(\w+)\n  \S"""  # pydantic
    r"""|["'](\w+)["']: ?\[(?:["']|ErrorDetail)"""  # forms and serializers
    r"""|constraint failed: \w+\.(\w+)""",
    re.MULTILINE,
)
_SYSTEM_LIBRARY = re.compile(r"(\S+\.so[.\d]*): cannot open shared object file")


class Absence(NamedTuple):
    """A name that was looked for in vain, and the module, class or function that it was looked for in."""

    kind: SymptomKind
    name: str
    owner: str


class FileError(NamedTuple):
    reason: str
    path: str


def chained(result: TestResult) -> Iterator[Failure]:
    """The failure, then what was being handled when it was raised, and so on."""
    failure = result.failure
    while failure:
        yield failure
        failure = failure.cause


def behind_the_status(failure: Failure) -> Failure:
    """The error that a web framework turned into the status which a test then objected to, or else the failure."""
    is_about_a_status = failure.response or any("status" in frame.code for frame in failure.frames[-1:])
    return failure.cause if failure.cause and is_about_a_status else failure


def invalid_fields(failure: Failure) -> list[str]:
    """Those that pydantic, a form or a serializer refused."""
    is_refusal = "Validation" in failure.error or "IntegrityError" in failure.error
    text = f"{failure.message if is_refusal else ''}\n{failure.response}"
    return [name for found in _INVALID_FIELD.finditer(text) for name in found.groups() if name]


def offered_names(failure: Failure) -> tuple[str, list[str]]:
    """A name that is wrong, and those that the error offers in its place."""
    wrong, offer = re.search(r"['\"](\w+)['\"]", failure.message), _OFFER.search(failure.message)
    if not (wrong and offer and wrong.start() < offer.start()):
        return "", []
    names = re.findall(r"[A-Za-z_][\w.]*\w|[A-Za-z]", offer["names"])
    return wrong[1], [name for name in names if name not in ("or", "and", "instead")]


def absences(failure: Failure) -> list[Absence]:
    found = []
    if failure.error == "AttributeError" and failure.message.isidentifier():
        # An enum names nothing but the member.
        found.append(Absence("member", failure.message, ""))
    message = failure.message.replace("\\'", "'")
    for kind, wording in _WORDINGS:
        if match := re.search(wording, message):
            words = match.groupdict()
            found.append(Absence(kind, words.get("name", ""), words.get("owner", "")))
    return found


def missing_module(failure: Failure) -> str:
    return next((absence.name for absence in absences(failure) if absence.kind == "module"), "")


def is_bad_relative_import(failure: Failure) -> bool:
    return failure.message.startswith("attempted relative import")


def unfit_callee(failure: Failure) -> str:
    """The function whose signature a call does not fit."""
    found = _UNFIT_CALL.match(failure.message) if failure.error == "TypeError" else None
    return found[1].replace(".<locals>", "") if found else ""


def doubled_argument(failure: Failure) -> str:
    found = re.search(r"got multiple values for argument '(\w+)'", failure.message)
    return found[1] if found else ""


def lacking(failure: Failure) -> set[str]:
    """The modules and classes that lack a name, or an operator."""
    if failure.error == "TypeError":
        first_line = failure.message.partition("\n")[0]
        return {name for found in _UNFIT_TYPE.finditer(first_line) for name in found.groups() if name}
    if failure.error in ("AttributeError", "ImportError"):
        return {each.owner for each in absences(failure) if each.kind in ("export", "member") and each.owner}
    return set()


def conversions_asked(failure: Failure) -> set[str]:
    """The builtins that would turn a value into what the error wants."""
    return {name for words, names in _CONVERSIONS.items() if words in failure.message for name in names}


def is_about_none(failure: Failure) -> bool:
    return "NoneType" in failure.message


def attribute_of_none(failure: Failure) -> str:
    return next((absence.name for absence in absences(failure) if absence.owner == "NoneType"), "")


def unraised_error(failure: Failure) -> str:
    """The error that a test waited for in vain."""
    found = _UNRAISED.search(failure.message)
    return (found[1] or found[2]) if found else ""


def missing_key(failure: Failure) -> str:
    found = re.fullmatch(r"'(\w+)'", failure.message) if failure.error == "KeyError" else None
    return found[1] if found else ""


def missing_fixture(failure: Failure) -> str:
    found = re.search(r"'(\w+)'", failure.message) if failure.error == "FixtureLookupError" else None
    return found[1] if found else ""


def lacks_async_plugin(failure: Failure) -> bool:
    return "async def functions are not natively supported" in failure.message


def missing_system_library(failure: Failure) -> str:
    found = _SYSTEM_LIBRARY.search(failure.message)
    return found[1] if found else ""


def is_unknown_to_the_shell(failure: Failure) -> bool:
    is_of_a_shell = failure.error in ("CalledProcessError", "CommandFailed")
    return is_of_a_shell and bool(re.search(r"exit(s with| status) 127\b", failure.message))


def is_denied(failure: Failure) -> bool:
    return bool(_DENIED.search(failure.message))


def is_network_error(failure: Failure) -> bool:
    is_denied_url = is_denied(failure) and "urlopen error" in failure.message
    return is_denied_url or bool(_NETWORK.search(failure.message) and failure.error != "AssertionError")


def file_error(failure: Failure) -> FileError | None:
    found = _FILE_ERROR.search(failure.message)
    return FileError(found["reason"], found["path"]) if found else None


def may_be_a_librarys(failure: Failure) -> bool:
    """Whether it is of a kind that a changed library causes."""
    is_absence = failure.error.endswith(("AttributeError", "ImportError", "ModuleNotFoundError"))
    return is_absence or bool(unfit_callee(failure) or deprecated_words(failure))


def deprecated_words(failure: Failure) -> list[str]:
    """Those of a warning that was raised as an error, less its advice."""
    is_warning = re.search("Warning|Deprecat", failure.error) and _GOING.search(failure.message)
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", _ADVICE.split(failure.message)[0]))) if is_warning else []


def advised_names(message: str) -> list[str]:
    """The names that an error or warning says to use. One that it gives arguments to is no plain successor."""
    found = (match for match in _ADVICE.finditer(message) if not re.match(r"\([^)]", message[match.end() :]))
    return list(dict.fromkeys(match["name"].replace(":", ".") for match in found))
