"""Runs a torchvision model under PyTorch's profiler. With --log, oneDNN prints its calls of the same steps."""

import argparse

import torch
import torchvision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("trace")
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--log", action="store_true")
    flags = parser.parse_args()

    torch.set_num_threads(1)
    model = torchvision.models.get_model(flags.model).eval()
    images = torch.randn(flags.batch, 3, 224, 224)
    verbose = torch.backends.mkldnn.verbose(1 if flags.log else 0)
    with torch.no_grad():
        for _ in range(3):
            model(images)
        with torch.profiler.profile(record_shapes=True) as profile, verbose:
            for _ in range(flags.steps):
                model(images)
    profile.export_chrome_trace(flags.trace)


if __name__ == "__main__":
    main()
