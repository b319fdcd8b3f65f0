"""ResNet-50 in f32: inference against ONNX Runtime, and training against PyTorch in channels-last."""

import argparse
import io
import warnings
from collections.abc import Callable

import torch  # first, or ONNX Runtime would load the system's libstdc++, which may be too old for it

# isort: split
import onnxruntime

import harness
import torch_models


def onnx_runtime_inference(batch: int, threads: int) -> Callable[[], object]:
    images = torch.rand(batch, 3, 224, 224)
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(torch_models.resnet("resnet50").eval(), (images,), exported, input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(exported.getvalue(), options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, {"x": images.numpy()})


def pytorch_training(batch: int, threads: int) -> Callable[[], object]:
    torch.set_num_threads(threads)
    model = torch_models.resnet("resnet50").to(memory_format=torch.channels_last)
    images = torch.rand(batch, 3, 224, 224).to(memory_format=torch.channels_last)
    return torch_models.training_step(model, images, torch.randint(1000, (batch,)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["forward", "train"])
    arguments = parser.parse_args()
    batch, threads = arguments.batch, arguments.threads
    harness.pin_to(threads)

    print("| Pass | Threads | tbench, images/sec | Peer | images/sec | Ratio |\n|---|---|---|---|---|---|")
    races = [("forward", "ONNX Runtime", onnx_runtime_inference, 7), ("train", "PyTorch", pytorch_training, 4)]
    for name, peer, make_peer, samples in races:
        if arguments.only not in (None, name):
            continue
        case = {"model": "resnet50", "batch": batch, "threads": threads, "pass": name}
        ours, theirs = harness.side_by_side(case, make_peer(batch, threads), harness.Effort(arguments.rounds, samples))
        print(
            f"| {name} | {threads} | {batch / ours:.2f} | {peer} | {batch / theirs:.2f} | {theirs / ours:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
