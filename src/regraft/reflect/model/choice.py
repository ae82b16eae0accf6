"""From what the user wrote after --model to a model. Nothing heavy is imported or loaded until it is needed."""

import re
from collections.abc import Callable
from pathlib import Path

from regraft.errors import RegraftError
from regraft.reflect.model import store
from regraft.reflect.model.embedded import EmbeddedModel
from regraft.reflect.model.protocol import Model

_HUB_REPO = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?")


def open_model(spec: str | None, name: str | None, notify: Callable[[str], None]) -> Model | None:
    """`spec` is "none", a GGUF file, a Hugging Face repo, a server's URL, or None for the default model."""
    if spec == "none":
        return None
    if spec and spec.lower().startswith(("http://", "https://")):
        from regraft.reflect.model.server import ServerModel

        return ServerModel(spec, name, notify)
    if name:
        raise RegraftError("--model-name names a model on a server, so give the server's URL with --model.")
    if spec is None:
        cached = store.cached_default()
        return EmbeddedModel(cached.name if cached else store.DEFAULT, lambda: store.fetch_default(notify), notify)
    path = Path(spec).expanduser()
    if _HUB_REPO.fullmatch(spec) and not path.exists() and path.suffix != ".gguf":
        return EmbeddedModel(spec, lambda: store.fetch(spec, notify), notify)
    file = _checked_file(path)
    return EmbeddedModel(file.name, lambda: file, notify)


def _checked_file(path: Path) -> store.ModelFile:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise RegraftError(
            f"Cannot read the model {path} ({error.strerror}): "
            "--model takes none, a GGUF file, a Hugging Face repo (owner/name) or a server's http(s) URL."
        ) from error
    if magic != b"GGUF":
        raise RegraftError(f"{path} is not a model: --model needs a file in the GGUF format.")
    return store.ModelFile(path.name, path.absolute())
