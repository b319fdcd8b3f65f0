"""Runs the forward pass, and for the other passes autograd and PyTorch's optimiser."""

import functools
import linecache
import sys
from collections.abc import Sequence
from types import ModuleType

from ..frameworks import Framework, Function, Tensor, leaves
from ..memory import Memory
from ..work import Call, Request, Work
from .nodes import Scope
from .source import source_of

MOMENTUM = 0.9  # as in workloads/passes.cpp


class TorchWork(Work):
    def __init__(self, framework: Framework, case: Request, in_float64: bool = False) -> None:
        """`in_float64` makes it the reference of the other, which for training gives only the loss."""
        super().__init__(framework, case)
        self.graph = case["graph"]
        self.in_float64 = in_float64
        self.source = source_of(self.graph, Scope(framework.device != "cpu", self.graph["is_model"]), in_float64)
        self.states = range(1, 1 + len(self.graph["updated"]))
        self.step: Call | None = None

    @functools.cached_property
    def forward(self) -> Function:
        torch = self.framework.module
        module = ModuleType("tbench_reference" if self.in_float64 else "tbench_graph")
        sys.modules[module.__name__] = module  # where torch.compile looks for the constants
        vars(module).update(torch=torch, F=torch.nn.functional, device=self.framework.device)
        file = f"<{module.__name__}>"
        linecache.cache[file] = (len(self.source), None, self.source.splitlines(keepends=True), file)
        exec(compile(self.source, file, "exec"), vars(module))
        if self.in_float64:
            return module.forward
        print(self.source)  # which --verbose shows
        torch.backends.cudnn.benchmark = True  # tbench tunes its own convolutions too
        if self.case["function"] == "torch":
            return module.forward
        return torch.compile(module.forward, fullgraph=True, dynamic=False)

    def declines(self, error: BaseException) -> bool:
        """PyTorch lacks some kernels for some dtypes."""
        return super().declines(error) or "not implemented for" in str(error)

    def place(self, index: int, memory: Memory) -> Tensor:
        """Filters follow their images into NHWC, as under `model.to(memory_format=torch.channels_last)`."""
        torch, tensor = self.framework.module, super().place(index, memory)
        if index not in self.graph["filters"] or tensor.dim() < 4:
            return tensor
        return tensor.contiguous(memory_format=torch.channels_last if tensor.dim() == 4 else torch.channels_last_3d)

    def bind(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Call:
        if self.case["pass"] == "backward":
            return self.gradient(self.forward, inputs)
        arguments = inputs[: len(self.graph["arguments"])]
        if self.case["pass"] == "forward" or (self.in_float64 and self.states):
            return functools.partial(self.forward, *arguments)
        self.step = self.step or self.training_step(inputs)
        return self.step

    def training_step(self, inputs: Sequence[Tensor]) -> Call:
        """It gives the loss, and then each weight and its momentum; or with no weights, the inputs' gradients."""
        torch, forward = self.framework.module, self.forward
        arguments = inputs[: len(self.graph["arguments"])]
        scale = float(inputs[len(arguments)])
        updated = [inputs[index] for index in self.graph["updated"]]
        variables = updated[::2] or [inputs[index] for index in self.case["variables"]]
        for variable in variables:
            variable.requires_grad_()

        def gradients() -> list[Tensor]:
            loss = forward(*arguments)
            return [loss, *leaves(torch.autograd.grad(loss * scale, variables, allow_unused=True))]

        if not updated:
            return gradients
        optimiser = torch.optim.SGD(variables, self.graph["learning_rate"], MOMENTUM)
        for weight, momentum in zip(variables, updated[1::2], strict=True):
            optimiser.state[weight]["momentum_buffer"] = momentum

        def step() -> tuple[Tensor, list[Tensor]]:
            optimiser.zero_grad()
            loss = forward(*arguments)
            (loss if scale == 1 else loss * scale).backward()
            if scale != 1:
                torch._foreach_div_([weight.grad for weight in variables], scale)
            optimiser.step()
            return loss, updated

        return step
