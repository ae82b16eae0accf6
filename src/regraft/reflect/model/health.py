"""What `regraft doctor` says about the embedded model. It loads no model and uses no network."""

import re
from contextlib import closing

from regraft.reflect.model import runtime, store
from regraft.reflect.model.child import Child
from regraft.reflect.model.cores import thread_count


def describe_model() -> str:
    found = store.cached_default()
    if not found:
        return f"none cached; {store.DEFAULT} (1.1 GB) is downloaded to {store.models_folder()} when first needed"
    size = sum(part.stat().st_size for part in found.path.parent.glob("*.gguf"))
    return f"{found.name}, {size / 1e9:.1f} GB, in {found.path.parent}"


def describe_llama() -> str:
    """Where llama.cpp would compute. Raises RegraftError if it cannot start."""
    if not runtime.is_ready():
        how = "built" if runtime.has_compiler() else "downloaded ready-made, as there is no C++ compiler,"
        return f"not set up; it is {how} when first needed"
    with closing(Child()) as child:
        has_gpu, account = child.call("build")
    vectors = re.findall(r"\b(AVX\w*|AMX\w*|NEON|SVE|DOTPROD|MATMUL_INT8) = 1", account)
    cpu = f"CPU, {thread_count()} threads, {' '.join(vectors) or 'no vector instructions'}"
    gpus = [name for name in re.findall(r"(\w+) :", account) if name not in ("CPU", "BLAS")]
    return f"GPU ({', '.join(gpus) or 'offloaded'}); {cpu}" if has_gpu else cpu
