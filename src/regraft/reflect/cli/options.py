"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from regraft.sandbox.policy import Policy

_MODEL, _BUDGETS, _SANDBOX = "Model", "Budgets", "Sandbox"

Repo = Annotated[
    Path | None, Argument(metavar="PATH", help="The repo's top folder. Default: found from where you are.")
]
RunId = Annotated[str, Argument(metavar="RUN", help="A run, as `regraft runs` names it.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, errors included.")]
Python = Annotated[
    str | None,
    Option(metavar="EXE", help="The repo's interpreter. Default: that of its environment."),
]
Command = Annotated[
    str | None, Option(metavar="CMD", help="A shell command that crashes. It counts as one more failing test.")
]
Apply = Annotated[bool, Option("--apply", help="Approve the patch in advance.")]
PatchFile = Annotated[Path | None, Option("--patch", metavar="FILE", help="Also write the patch, for `git apply`.")]
UpdateTests = Annotated[bool, Option("--update-tests", help="The code is right: change the tests to match it.")]
Hint = Annotated[str | None, Option(metavar="TEXT", help="What you know about the fault.")]
Model = Annotated[
    str | None,
    Option(
        metavar="SPEC",
        help="`none`, a GGUF file, a Hugging Face repo, or the /v1 URL of a server. Default: Qwen2.5-Coder-1.5B.",
        rich_help_panel=_MODEL,
    ),
]
ModelName = Annotated[
    str | None,
    Option(metavar="NAME", help="The model on that server. Its key is REGRAFT_API_KEY.", rich_help_panel=_MODEL),
]
MaxSeconds = Annotated[
    float | None,
    Option(
        metavar="N",
        help="Time once the model is ready. Default: 300, or more for a long suite.",
        rich_help_panel=_BUDGETS,
    ),
]
MaxTokens = Annotated[
    int | None, Option(metavar="N", help="Tokens sent and generated. Default: 100000.", rich_help_panel=_BUDGETS)
]
MaxAnswers = Annotated[int | None, Option(metavar="N", help="Model answers. Default: 24.", rich_help_panel=_BUDGETS)]
Thorough = Annotated[
    bool,
    Option(
        "--thorough",
        help="Ask the model until a budget is spent, however little is expected.",
        rich_help_panel=_BUDGETS,
    ),
]
# Not imported from the sandbox, which refuses to load on Windows, where --help must still work.
BackendName = Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "none"]
Backend = Annotated[
    BackendName,
    Option(
        "--sandbox",
        envvar="REGRAFT_SANDBOX_BACKEND",
        help="What isolates the tests. With `none`, code that a model wrote runs with your rights.",
        rich_help_panel=_SANDBOX,
    ),
]
AllowNetwork = Annotated[bool, Option("--allow-network", help="Let tests use the network.", rich_help_panel=_SANDBOX)]
AllowEnv = Annotated[
    list[str] | None, Option(metavar="NAME", help="Let tests see a variable. Repeatable.", rich_help_panel=_SANDBOX)
]
AllowPath = Annotated[
    list[Path] | None,
    Option(metavar="PATH", exists=True, help="Let tests read a file or folder. Repeatable.", rich_help_panel=_SANDBOX),
]
TestSeconds = Annotated[
    float | None,
    Option(
        metavar="N", min=0.1, help="CPU time after which a test counts as hung. Default: 60.", rich_help_panel=_SANDBOX
    ),
]
MemoryMb = Annotated[int | None, Option(metavar="N", min=64, help="Memory for the tests.", rich_help_panel=_SANDBOX)]


def policy_of(
    backend: BackendName,
    network: bool,
    variables: list[str] | None,
    paths: list[Path] | None,
    test_seconds: float | None,
    memory_mb: int | None,
) -> "Policy":
    from regraft.sandbox.policy import Policy

    default = Policy()
    return Policy(
        backend=backend,
        network=network,
        variables=tuple(variables or ()),
        paths=tuple(str(path.resolve()) for path in paths or ()),
        memory_mb=memory_mb or default.memory_mb,
        test_seconds=test_seconds or default.test_seconds,
    )
