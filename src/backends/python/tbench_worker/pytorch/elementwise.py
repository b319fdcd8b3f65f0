"""Nodes whose work is a program."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from .nodes import Node, Value

IN_TORCH = """neg abs relu sigmoid reciprocal isnan log log10 log1p log2 exp expm1 erf erfc cos sin tan acos asin
    cosh sinh atan tanh sqrt rsqrt ceil floor trunc logical_not"""
FORMS = {
    **{name: f"torch.{name}({{}})" for name in IN_TORCH.split()},
    **{name: f"F.{name}({{}})" for name in ("hardswish", "gelu", "silu", "relu6", "hardsigmoid", "softplus", "mish")},
    **{name: f"torch.{name}({{}}, {{}})" for name in ("minimum", "maximum", "logical_and", "logical_or")},
    "copy": "{}.clone()",
    "gelu_tanh": "F.gelu({}, approximate='tanh')",
    "quotient": "torch.div({}, {}, rounding_mode='trunc')",
    "where": "torch.where({}, {}, {})",
    "clamp": "torch.clamp({}, {}, {})",
    "leaky_relu": "torch.where({0} > 0, {0}, {0} * {1})",
    "elu": "torch.where({0} > 0, {0}, {1} * torch.expm1({0}))",
}
ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"}
COMPARISONS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<=", "eq": "==", "ne": "!="}
TRUTHS = (*COMPARISONS, "isnan", "logical_not", "logical_and", "logical_or")
# Where all arguments after the first are numbers.
FORMS_WITH_NUMBERS = {
    "clamp": FORMS["clamp"],
    "leaky_relu": "F.leaky_relu({}, {})",
    "elu": "F.elu({}, {})",
}
# Autograd keeps no output of these, so a model may write over it, as torchvision's do.
MAY_BE_OVERWRITTEN = ("batchnorm", "batchnorm_training", "conv2d", "add")


def common_shape(shapes: Sequence[Sequence[int]]) -> list[int]:
    return [max(sizes) for sizes in itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)][::-1]


def before_broadcast(value: Value) -> Value:
    node = value.producer
    if node is None or node.op != "broadcast" or node.keys["scale"] != 1:
        return value
    source, seen_as = node.inputs[0], node.keys["from"]
    if [1] * (len(seen_as) - len(source.shape)) + source.shape == seen_as:
        return Value(source.variable, seen_as, source.dtype)
    return Value(f"{source}.reshape({seen_as})", seen_as, source.dtype)


def operands_of(node: Node) -> list[Value]:
    """PyTorch broadcasts by itself."""
    small = [before_broadcast(value) for value in node.inputs]
    fits = common_shape([value.shape for value in small]) == node.output.shape
    return small if fits and any(one is other for one, other in zip(small, node.inputs, strict=True)) else node.inputs


def working_dtype(operands: Sequence[Value], output: Value, gives_truths: bool) -> str:
    """tbench computes on floats of mixed types in f32, and then rounds once."""
    dtypes = {value.dtype for value in operands}
    if not output.is_float and not any(value.is_float for value in operands) and not gives_truths:
        return output.dtype
    if len(dtypes) == 1 and (gives_truths or dtypes == {output.dtype} or not output.is_float):
        return dtypes.pop()
    if gives_truths and not any(value.is_float for value in operands):
        return "torch.int64"
    return "torch.float64" if "torch.float64" in {*dtypes, output.dtype} else "torch.float32"


def number(value: float, dtype: str) -> str:
    if "float" not in dtype and value.is_integer():
        return str(int(value))
    return {"inf": "torch.inf", "-inf": "-torch.inf", "nan": "torch.nan"}.get(repr(value), repr(value))


def applied(node: Node, function: str, arguments: Sequence[str | float], dtype: str) -> str:
    """A float among the arguments is a constant."""
    texts = [one if isinstance(one, str) else f"({number(one, dtype)})" for one in arguments]
    if operator := (ARITHMETIC | COMPARISONS).get(function):
        return f"({texts[0]} {operator} {texts[1]})"
    if function in FORMS_WITH_NUMBERS and [isinstance(one, str) for one in arguments[:2]] == [True, False]:
        if "float" not in dtype:
            texts = ["None" if text in ("(torch.inf)", "(-torch.inf)") else text for text in texts]
        if not isinstance(arguments[-1], str):
            return FORMS_WITH_NUMBERS[function].format(*texts)
    if function not in FORMS:
        raise node.refusal(f"the function {function}")
    for index, one in enumerate(arguments):
        if not isinstance(one, str):
            kind = "torch.bool" if function == "where" and index == 0 else dtype
            texts[index] = node.scope.constant(f"torch.tensor({texts[index]}, dtype={kind}, device=device)")
    return FORMS[function].format(*texts)


def in_place(node: Node) -> str | None:
    x = node.inputs[0]
    is_spent = x.producer and x.producer.op in MAY_BE_OVERWRITTEN and x.readers == [node] and not x.is_output
    if not node.scope.is_model or not is_spent or any(value.dtype != node.output.dtype for value in node.inputs):
        return None
    if node.op == "relu":
        return f"{x}.relu_()"
    return f"{x}.add_({node.inputs[1]})" if node.op == "add" and len(node.inputs) == 2 else None


def expression_of(node: Node, program: Mapping[str, Any]) -> str:
    if node.op == "cast":
        return f"{node.inputs[0]}.to({node.output.dtype}, copy={node.output.is_output})"
    if len(program["outputs"]) > 1:
        raise node.refusal("a program with several outputs")
    instructions = program["instructions"]
    if len(instructions) == 1 and (short := in_place(node)):
        return short
    operands = operands_of(node)
    last = instructions[program["outputs"][0]]
    # A condition stays what it is, and has no say in the type of the rest.
    condition = last["arguments"][0].get("input") if last["function"] == "where" and len(operands) > 1 else None
    values = [value for index, value in enumerate(operands) if index != condition]
    dtype = working_dtype(values, node.output, last["function"] in TRUTHS)

    def result_of(index: int) -> Value:
        function, arguments = instructions[index]["function"], []
        for place, argument in enumerate(instructions[index]["arguments"]):
            wanted = "torch.bool" if function == "where" and place == 0 else dtype
            if "input" in argument:
                value: str | float = operands[argument["input"]].to(wanted)
            elif "result" in argument:
                value = result_of(argument["result"]).to(wanted)
            else:
                value = float(argument["constant"])
            arguments.append(value)
        return Value(applied(node, function, arguments, dtype), [], "torch.bool" if function in TRUTHS else dtype)

    return result_of(program["outputs"][0]).to(node.output.dtype)
