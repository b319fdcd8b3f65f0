"""Holds tbench's f32 logits against transformers', after prefill and after decoding. Run it with benchmarks/peers/run.

It takes a tiny random model of each family and rotary scaling, and the models of Hugging Face's that are named.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

TOLERANCE = 1e-4  # of the logits' norm
SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
SIZES |= {"num_hidden_layers": 4, "vocab_size": 301, "max_position_embeddings": 128, "pad_token_id": 0}
SCALED = {"rope_theta": 5000.0, "factor": 4.0, "original_max_position_embeddings": 32}
TINY: dict[str, tuple[str, dict[str, object]]] = {
    "llama with biases": ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 24}),
    "llama 3": (
        "llama",
        {"rope_parameters": {"rope_type": "llama3", **SCALED, "low_freq_factor": 1.0, "high_freq_factor": 4.0}},
    ),
    "llama, linear scaling": ("llama", {"rope_parameters": {"rope_type": "linear", "rope_theta": 1e4, "factor": 3.0}}),
    "mistral": ("mistral", {}),
    "qwen2, yarn": ("qwen2", {"rope_parameters": {"rope_type": "yarn", **SCALED}, "tie_word_embeddings": True}),
    "qwen3": ("qwen3", {"head_dim": 32}),
    "smollm3": ("smollm3", {}),
}
STINTS = [{"phase": "prefill", "tokens": 45}, {"phase": "decode", "tokens": 12, "context": 33}]


def save_tiny(kind: str, settings: dict[str, object], folder: Path) -> None:
    """In shards, and with norms and biases that differ from their starting values."""
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **SIZES, **settings))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.15 * torch.randn_like(parameter))
    model.save_pretrained(folder, max_shard_size="200KB")


def distances(name: str, folder: Path) -> list[float]:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    case = {"model": name if Path(name).is_dir() else f"hf:{name}", "batch": 2, "each": STINTS}
    once = ["--set=method=plain", "--repeats=1", "--set=iterations=1", "--max-error=off"]
    command = [os.environ["TBENCH"], "run", "--case", json.dumps(case), *once, "--save-tensors", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    found = []
    for index in range(len(STINTS)):
        ids, logits = (np.load(folder / f"{index}/{side}0.npy") for side in ("in", "out"))
        with torch.no_grad():
            expected = model(torch.from_numpy(ids)).logits[:, -1].numpy()
        found.append(float(np.linalg.norm(logits - expected) / np.linalg.norm(expected)))
    return found


def main() -> int:
    transformers.logging.disable_progress_bar()
    print("| Model | After prefill | After decoding |\n|---|---|---|")
    worst = 0.0
    for title in [*TINY, *sys.argv[1:]]:
        with tempfile.TemporaryDirectory() as name:
            if title in TINY:
                save_tiny(*TINY[title], Path(name))
            found = distances(name if title in TINY else title, Path(name, "saved"))
        print(f"| {title} | {found[0]:.1e} | {found[1]:.1e} |", flush=True)
        worst = max(worst, *found)
    return int(not worst <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
