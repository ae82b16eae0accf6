"""Setting llama.cpp up, through its C API. Only the worker imports this."""

import ctypes
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import llama_cpp

from regraft.errors import RegraftError

# More would cost a laptop gigabytes of cache, and minutes to read.
CONTEXT = 8192
# Tokens decoded at once. It bounds the rows of logits held, which take 0.6 MB each for Qwen.
BATCH = 256
SEQUENCES = 64
_ERROR_LEVEL = 4
_errors: list[str] = []


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(" ".join(text.decode(errors="replace").split()))


llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p(0))
llama_cpp.llama_backend_init()


@dataclass(frozen=True)
class Loaded:
    model: Any
    context: Any
    # A recurrent model has one running state in place of a cache, and cannot go back to an earlier token.
    can_rewind: bool
    # With a sliding window, a saved cache holds only the last window, so it cannot be rewound once restored.
    can_restore: bool
    parameters: int
    offload: str


def load(path: Path, threads: int, extra_buffers: bool) -> Loaded:
    """With as many layers on the GPU as fit there, if the build has one."""
    has_gpu = llama_cpp.llama_supports_gpu_offload()
    if loaded := _load(path, threads, extra_buffers, -1 if has_gpu else 0):
        return loaded
    layers = _count_layers(path) if has_gpu else 0
    for gpu_layers in [layers * eighths // 8 for eighths in reversed(range(8))] if layers else ():
        if loaded := _load(path, threads, extra_buffers, gpu_layers):
            return replace(loaded, offload=f"{gpu_layers} of the {layers}")
    raise RegraftError(f"llama.cpp cannot load the model {path} ({_first_error()}): delete it, or choose another.")


def _load(path: Path, threads: int, extra_buffers: bool, gpu_layers: int) -> Loaded | None:
    if not (model := _weights(path, extra_buffers and not _tiles_are_faster(), gpu_layers)):
        return None
    can_rewind = not (llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model))
    settings = _context_options(model, threads, can_rewind, on_gpu=bool(gpu_layers))
    if context := llama_cpp.llama_init_from_model(model, settings):
        can_restore = can_rewind and not llama_cpp.llama_model_n_swa(model)
        return Loaded(model, context, can_rewind, can_restore, llama_cpp.llama_model_n_params(model), "")
    llama_cpp.llama_model_free(model)
    return None


def _weights(path: Path, extra_buffers: bool, gpu_layers: int) -> Any:
    options = llama_cpp.llama_model_default_params()
    options.n_gpu_layers, options.use_extra_bufts = gpu_layers, extra_buffers
    return llama_cpp.llama_model_load_from_file(os.fsencode(path), options)


def _count_layers(path: Path) -> int:
    if not (model := _weights(path, False, 0)):
        return 0
    layers: int = llama_cpp.llama_model_n_layer(model)
    llama_cpp.llama_model_free(model)
    return layers


def _tiles_are_faster() -> bool:
    """Weights that are repacked into extra buffers miss the tiled kernels, which read a prompt faster on AVX2."""
    account = build()[1]
    return "AVX2 = 1" in account and "AVX512 = 1" not in account


def _context_options(model: Any, threads: int, can_rewind: bool, *, on_gpu: bool) -> Any:
    options = llama_cpp.llama_context_default_params()
    options.n_ctx = min(CONTEXT, llama_cpp.llama_model_n_ctx_train(model) or CONTEXT)
    options.n_batch = options.n_ubatch = BATCH
    options.n_threads = options.n_threads_batch = threads
    # One cache for all sequences, so that a branch shares its prefix and copies nothing.
    options.n_seq_max, options.kv_unified = SEQUENCES if can_rewind else 1, True
    # For a batch as small as a branching step, the CPU's flash attention reads the whole cache once for each token.
    if not on_gpu:
        options.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
    return options


def quantise(source: Path, target: Path) -> None:
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(options)):
        raise RegraftError(f"Cannot write the model {target} ({_first_error()}).")


def build() -> tuple[bool, str]:
    """Whether this build has a GPU to use, and its own account of its back ends."""
    return llama_cpp.llama_supports_gpu_offload(), llama_cpp.llama_print_system_info().decode()


def _first_error() -> str:
    return _errors[0][:200] if _errors else "it gave no reason"
