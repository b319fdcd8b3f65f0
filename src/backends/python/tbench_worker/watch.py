"""Notices work that belongs before timing: imports, and the compilations of torch.compile, jax.jit and Triton."""

import sys


class Watch:
    def __init__(self) -> None:
        self.compiled = {"JAX": 0, "Triton": 0}
        self.hooked: set[str] = set()

    def hook_new_compilers(self) -> None:
        if "jax" in sys.modules and "JAX" not in self.hooked:
            self.hooked.add("JAX")
            sys.modules["jax"].monitoring.register_event_duration_secs_listener(self.on_jax_event)
        if "triton" in sys.modules and "Triton" not in self.hooked:
            self.hooked.add("Triton")
            triton = sys.modules["triton"]
            if hasattr(triton, "knobs"):  # from 3.4
                self.chain(triton.knobs.runtime, "jit_post_compile_hook")
            elif hasattr(triton, "JITFunction"):
                self.chain(triton.JITFunction, "compiled_hook")

    def on_jax_event(self, event: str, *_: object, **__: object) -> None:
        self.compiled["JAX"] += event == "/jax/core/compile/backend_compile_duration"

    def chain(self, owner: object, name: str) -> None:
        earlier = getattr(owner, name, None)

        def hook(*arguments: object, **keywords: object) -> object:
            self.compiled["Triton"] += 1
            return earlier(*arguments, **keywords) if earlier else None

        setattr(owner, name, hook)

    def state(self) -> tuple[int, ...]:
        dynamo = sys.modules.get("torch._dynamo.utils")
        graphs = dynamo.counters["stats"]["unique_graphs"] + dynamo.counters["frames"]["total"] if dynamo else 0
        return graphs, *self.compiled.values(), len(sys.modules)

    def since(self, before: tuple[int, ...]) -> str | None:
        """What has happened since `state` gave `before`."""
        now = self.state()
        if now == before:
            return None
        for compiler, earlier, later in zip(("torch.compile", *self.compiled), before, now, strict=False):
            if later != earlier:
                return f"{compiler} compiled"
        return f"Python imported {next(reversed(sys.modules))}" if now[-1] > before[-1] else None
