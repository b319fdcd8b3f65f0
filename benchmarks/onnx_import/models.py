"""Exports real networks from PyTorch, and holds `impl: tbench` against ONNX Runtime on each file."""

import argparse
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torchvision
import transformers

import own_kernels

TOLERANCE = 1e-4  # of an output's norm
Network = tuple[torch.nn.Module, dict[str, torch.Tensor]]


class TensorsOnly(torch.nn.Module):
    """Takes its inputs in order, and gives the tensors of whatever the network returns."""

    def __init__(self, network: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        named = dict(zip(self.names, inputs, strict=True))
        result = self.network(*inputs) if len(inputs) == 1 else self.network(**named)
        values = result.values() if isinstance(result, Mapping) else [result]
        return tuple(value for value in values if isinstance(value, torch.Tensor))


def vision(name: str, shape: tuple[int, ...] = (1, 3, 224, 224), **options: object) -> Callable[[], Network]:
    return lambda: (torchvision.models.get_model(name, **options), {"x": torch.randn(shape)})


def tokens(**more: torch.Tensor) -> dict[str, torch.Tensor]:
    """The second sentence ends in padding."""
    mask = torch.ones(2, 24, dtype=torch.int64)
    mask[1, 15:] = 0
    return {"input_ids": torch.randint(3, 500, (2, 24)), "attention_mask": mask, **more}


def pixels() -> dict[str, torch.Tensor]:
    return {"pixel_values": torch.randn(1, 3, 224, 224)}


def hugging_face(kind: str, inputs: Callable[[], dict[str, torch.Tensor]], **sizes: object) -> Callable[[], Network]:
    def build() -> Network:
        config = transformers.AutoConfig.for_model(kind, **sizes)
        config.use_cache = False
        return transformers.AutoModel.from_config(config), inputs()

    return build


SMALL = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT = {**SMALL, "vocab_size": 512}
NETWORKS = {
    **{
        name: vision(name)
        for name in (
            *("resnet50", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0", "convnext_tiny", "vit_b_32"),
            *("densenet121", "shufflenet_v2_x0_5", "squeezenet1_1", "regnet_y_400mf", "swin_t", "swin_v2_t"),
        )
    },
    "googlenet": vision("googlenet", init_weights=False),
    "lraspp": vision("lraspp_mobilenet_v3_large", weights_backbone=None),
    "deeplabv3": vision("deeplabv3_mobilenet_v3_large", weights_backbone=None),
    "r2plus1d_18": vision("r2plus1d_18", (1, 3, 8, 56, 56)),
    **{kind: hugging_face(kind, tokens, **TEXT) for kind in ("bert", "roberta", "distilbert", "gpt2", "mpnet")},
    "deberta-v2": hugging_face("deberta-v2", tokens, **TEXT, relative_attention=True, pos_att_type=["c2p", "p2c"]),
    "llama": hugging_face("llama", tokens, **TEXT, num_key_value_heads=2, intermediate_size=256),
    "t5": hugging_face("t5", lambda: tokens(decoder_input_ids=torch.randint(3, 500, (2, 9))), **TEXT),
    "clip_text_model": hugging_face("clip_text_model", tokens, **TEXT, eos_token_id=2),
    "vit": hugging_face("vit", pixels, **SMALL),
    "dinov2": hugging_face("dinov2", pixels, **SMALL, image_size=280),
    "convnext": hugging_face("convnext", pixels, depths=[1, 1, 1, 1]),
    "segformer": hugging_face("segformer", pixels),
    "wav2vec2": hugging_face("wav2vec2", lambda: {"input_values": torch.randn(1, 8000)}, **SMALL),
}


def make_every_layer_count(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
    """A fresh network has layers that start at 0, and statistics under which its signal dies out."""
    with torch.no_grad():
        for parameter in module.parameters():
            if parameter.std(correction=0) == 0:
                parameter.add_(0.1 * torch.randn_like(parameter))
        module.eval()
        for layer in module.modules():
            if isinstance(layer, torch.nn.modules.batchnorm._BatchNorm):
                layer.train().momentum = None
        if any(layer.training for layer in module.modules()):
            module(*(torch.cat([x, 2 * torch.randn_like(x), x + 0.5, x.flip(-1)]) for x in inputs))
    module.eval()


def export(name: str, exporter: str, opset: int | None, file: Path) -> None:
    torch.manual_seed(0)
    network, inputs = NETWORKS[name]()
    module, values = TensorsOnly(network, list(inputs)), tuple(inputs.values())
    make_every_layer_count(module, values)
    options: dict[str, object] = {"input_names": list(inputs), "opset_version": opset, "verbose": False}
    if exporter == "script":  # symbolic sizes leave the arithmetic on shapes in the file
        options["dynamic_axes"] = {port: {0: "batch"} for port in inputs}
    torch.onnx.export(module, values, file, dynamo=exporter == "dynamo", **options)
    np.savez(file.with_suffix(".npz"), **{port: tensor.numpy() for port, tensor in inputs.items()})


def distance(actual: Any, expected: Any) -> float:
    return float(np.linalg.norm(actual.reshape(expected.shape) - expected) / np.linalg.norm(expected))


def agrees(file: Path) -> bool:
    inputs = dict(np.load(file.with_suffix(".npz")))
    session = onnxruntime.InferenceSession(file)
    inputs = {port.name: inputs[port.name] for port in session.get_inputs()}
    outcome = own_kernels.run(file, inputs)
    if outcome.status != "pass":
        print(f"| {file.stem} | {outcome.status}: {outcome.reason} |", flush=True)
        return False
    worst = max(distance(*pair) for pair in zip(outcome.outputs, session.run(None, inputs), strict=True))
    print(f"| {file.stem} | {worst:.1e} |", flush=True)
    return worst <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the exported files for the next run")
    parser.add_argument("pattern", nargs="?", default="", help="only the files, as in vit.dynamo, whose names match")
    parser.add_argument("--opset", type=int, help="in place of each exporter's default")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| File | Distance from ONNX Runtime |\n|---|---|")
    verdicts = []
    for name in NETWORKS:
        for exporter in ("script", "dynamo"):
            file = options.folder / f"{name}.{exporter}{options.opset or ''}.onnx"
            if not re.search(options.pattern, file.stem):
                continue
            try:
                if not file.with_suffix(".npz").exists():
                    export(name, exporter, options.opset, file)
            except Exception as error:
                print(f"| {file.stem} | PyTorch cannot export it: {type(error).__name__} |", flush=True)
                continue
            verdicts.append(agrees(file))
    sys.exit(not verdicts or not all(verdicts))


if __name__ == "__main__":
    main()
