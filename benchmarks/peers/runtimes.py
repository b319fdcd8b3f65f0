"""ONNX Runtime and OpenVINO, in f32, as functions for tbench to race. The variables MODEL and THREADS set them up."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
import openvino

MODEL, THREADS = os.environ["MODEL"], int(os.environ["THREADS"])
SIZES = {"sequence_length": 128}  # any other symbolic size is 1


@functools.cache
def feeds() -> dict[str, Any]:
    random = np.random.default_rng(0)
    made = {}
    for port in onnxruntime.InferenceSession(MODEL).get_inputs():
        shape = [size if isinstance(size, int) else SIZES.get(size, 1) for size in port.shape]
        made[port.name] = np.ones(shape, np.int64) if "int" in port.type else random.random(shape, np.float32)
    return made


@functools.cache
def onnxruntime_call() -> Callable[[], Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return functools.partial(onnxruntime.InferenceSession(MODEL, options).run, None, feeds())


@functools.cache
def openvino_call() -> Callable[[], Any]:
    model = openvino.Core().read_model(MODEL)
    model.reshape({name: list(values.shape) for name, values in feeds().items()})
    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return functools.partial(request.infer, feeds(), share_inputs=True, share_outputs=True)


def in_onnxruntime(_unused: Any) -> Any:
    return onnxruntime_call()()[0]


def in_openvino(_unused: Any) -> Any:
    return openvino_call()()[0]
