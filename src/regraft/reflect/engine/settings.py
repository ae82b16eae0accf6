"""What the user asked of a run, from the command line and from `[tool.regraft]` in pyproject.toml."""

import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from regraft.errors import RegraftError
from regraft.reflect.model import store
from regraft.reflect.nesting import DEEPEST, is_too_deep
from regraft.reflect.propose.registry import proposers
from regraft.sandbox.policy import Policy

Strategy = Literal["graph", "linear", "resample"]

_MOST_MEGABYTES = 1
# A repo may be a stranger's, so it has no say in the interpreter, the sandbox or where code is sent.
_REPO_KEYS = (
    "hint",
    "max-answers",
    "max-seconds",
    "max-tokens",
    "model",
    "pytest-args",
    "seed",
    "strategy",
    "thorough",
)


class Settings(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    python: str | None = None
    pytest_args: tuple[str, ...] = ()
    # For a shell, in the repo's top folder. It counts as one more test.
    command: str = ""
    # None is the default model, and "none" is no model.
    model: str | None = None
    model_name: str | None = None
    strategy: Strategy = "graph"
    without: tuple[str, ...] = ()
    # None follows the length of the suite.
    max_seconds: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    max_tokens: Annotated[int, Meta(ge=0)] = 100_000
    max_answers: Annotated[int, Meta(ge=0)] = 24
    # Whether the model is asked even where little is expected of it.
    thorough: bool = False
    hint: str = ""
    # The code is right, and a patch is to change the tests.
    update_tests: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    policy: Policy = Policy()


def amended(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """The settings with the options that are not None, checked. A model file is remembered wherever it is resumed."""
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    if isinstance(model := given.get("model"), str) and model != "none" and Path(model).is_file():
        given["model"] = str(Path(model).absolute())
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | msgspec.to_builtins(given), Settings)
    except msgspec.ValidationError as error:
        raise RegraftError(f"A setting is wrong: {str(error).replace('`$.', '`')}.") from None


def repair_settings(repo: Path, options: Mapping[str, Any]) -> Settings:
    """A repo may name only a model that the user has chosen before, as it is loaded outside the sandbox."""
    if unknown := sorted(set(options.get("without") or ()) - proposers().keys()):
        raise RegraftError(f"There is no proposer {unknown[0]!r}: `without` takes {', '.join(proposers())}.")
    settings = repo_settings(repo)
    model = settings.model
    if model not in (None, "none") and options.get("model") is None:
        assert model
        is_chosen = not Path(model).exists() and (model == store.DEFAULT or store.cached(model))
        if not is_chosen:
            raise RegraftError(
                f"{repo / 'pyproject.toml'} asks for the model {model!r}, which you have not chosen. "
                f"If you trust it, pass --model {shlex.quote(model)}; or name another with --model."
            )
    return amended(settings, options)


def repo_settings(repo: Path) -> Settings:
    path = repo / "pyproject.toml"
    if not path.is_file():
        return Settings()
    if path.stat().st_size > _MOST_MEGABYTES << 20:
        raise RegraftError(f"{path} is over {_MOST_MEGABYTES} MB, which is more than regraft reads as settings.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if is_too_deep(text):
            raise RegraftError(f"{path} is nested over {DEEPEST} deep, which is more than regraft reads as settings.")
        table = dict(tomllib.loads(text).get("tool", {}).get("regraft", {}))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise RegraftError(f"{path} cannot be read as UTF-8 TOML with a [tool.regraft] table: {error}.") from None
    if unknown := sorted(table.keys() - _REPO_KEYS):
        raise RegraftError(f"[tool.regraft] in {path} cannot set {unknown[0]!r}; it takes {', '.join(_REPO_KEYS)}.")
    model = str(table.get("model", ""))
    if "://" in model:
        raise RegraftError(f"'model' in {path} names a server, which only --model on the command line may do.")
    if model not in ("", "none") and (repo / model).is_file():
        table["model"] = str(repo / model)
    return amended(Settings(), table)
