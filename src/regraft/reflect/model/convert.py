"""A SmolLM2 checkpoint, which the hub has only as safetensors, made into a 4-bit GGUF file without PyTorch."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from regraft.errors import RegraftError
from regraft.reflect.model.child import Child

CHECKPOINT = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_SMOLLM_VOCABULARY = 49152


def check(repo: str, config_file: Path) -> None:
    """Other families would convert without an error, and then write nonsense."""
    config = _json(config_file)
    family = config.get("model_type"), config.get("vocab_size"), config.get("rope_scaling")
    if family != ("llama", _SMOLLM_VOCABULARY, None) or "smollm" not in repo.lower():
        raise RegraftError(f"{repo} has no GGUF file, and only SmolLM2 can be converted: choose a GGUF repo.")


def to_gguf(checkpoint: Path, name: str) -> Path:
    """Writes the model into a folder of its own under `checkpoint`."""
    unquantised, result = checkpoint / "bf16.gguf", checkpoint / "converted" / f"{name}-Q4_K_M.gguf"
    config = _json(checkpoint / "config.json")
    with closing(gguf.GGUFWriter(unquantised, "llama")) as out:
        out.add_name(name)
        _write_shape(out, config)
        _write_tokenizer(out, checkpoint, config)
        _write_weights(out, checkpoint / "model.safetensors", config)
    result.parent.mkdir(exist_ok=True)
    with closing(Child()) as child:
        child.call("quantise", unquantised, result)
    return result


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _write_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _write_tokenizer(out: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = _json(checkpoint / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    if template := _json(checkpoint / "tokenizer_config.json").get("chat_template"):
        out.add_chat_template(template)


def _write_weights(out: gguf.GGUFWriter, file: Path, config: dict[str, Any]) -> None:
    """One tensor at a time, so that a laptop never holds the whole model in memory."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(file, "numpy") as weights:
        keys = weights.keys()
        for key in keys:
            shape = weights.get_slice(key).get_shape()
            kind, size = (gguf.GGMLQuantizationType.F32, 4) if len(shape) == 1 else (gguf.GGMLQuantizationType.BF16, 2)
            name = names.get_name(key, try_suffixes=(".weight",)) or key
            out.add_tensor_info(name, shape, np.dtype(np.float32), size * int(np.prod(shape)), kind)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_ti_data_to_file()
        for key in keys:
            weight = weights.get_tensor(key)
            if (part := key.split(".")[-2]) in heads:
                weight = _interleaved(weight, heads[part])
            stored = (
                weight.astype(np.float32) if weight.ndim == 1 else weight.astype(ml_dtypes.bfloat16).view(np.uint16)
            )
            out.write_tensor_data(stored)


def _interleaved(weight: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring pairs, and the checkpoint pairs the two halves of each head."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
