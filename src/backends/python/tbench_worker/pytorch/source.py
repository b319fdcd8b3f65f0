"""A graph's forward pass as the text of a Python module."""

import re
from collections.abc import Mapping
from typing import Any

from ..errors import Unsupported
from ..memory import DTYPES
from . import elementwise, ops, windows  # noqa: F401 (they fill TRANSLATIONS)
from .nodes import TRANSLATIONS, Node, Scope, Value

VARIABLE = re.compile(r"\bt\d+\b")


def value_of(index: int, tensor: Mapping[str, Any], in_float64: bool) -> Value:
    if tensor["dtype"] not in DTYPES:
        raise Unsupported(f"`impl: torch` has no form for the dtype {tensor['dtype']}; use another `impl`")
    value = Value(f"t{index}", tensor["shape"], f"torch.{DTYPES[tensor['dtype']][0]}")
    if in_float64 and value.is_float:
        value.dtype = "torch.float64"
    return value


def expression_of(node: Node, changed_keys: list[str]) -> str:
    if node.program:
        return elementwise.expression_of(node, node.program)
    if node.op not in TRANSLATIONS:
        raise node.refusal(f"the op {node.op}")
    translation, heeded = TRANSLATIONS[node.op]
    for key in changed_keys:
        if key not in heeded:
            raise node.refusal(f"the key `{key}` of {node.op}")
    return translation(node)


def source_of(graph: Mapping[str, Any], scope: Scope, in_float64: bool) -> str:
    """It defines `forward`, which takes the graph's `arguments`, and needs `torch`, `F` and `device`."""
    values = [value_of(index, tensor, in_float64) for index, tensor in enumerate(graph["tensors"])]
    for index in graph["results"]:
        values[index].is_output = True
    nodes = []
    for fields in graph["nodes"]:
        inputs, output = [values[index] for index in fields["inputs"]], values[fields["output"]]
        details = fields.get("program"), fields.get("window")
        output.producer = node = Node(fields["op"], fields["name"], fields["keys"], inputs, output, scope, *details)
        nodes.append((node, fields["changed_keys"]))
        for value in inputs:
            value.readers.append(node)

    # Backwards, so as to leave out what nothing reads, and to free each tensor after its last reader.
    results = [values[index].variable for index in graph["results"]]
    arguments = [values[index].variable for index in graph["arguments"]]
    needed, lines = set(results), [f"return {', '.join(results)}"]
    for node, changed_keys in reversed(nodes):
        if node.output.variable not in needed:
            continue
        expression = expression_of(node, changed_keys)
        read = set(VARIABLE.findall(expression))
        if spent := sorted(read - needed - set(arguments)):
            lines.append(f"del {', '.join(spent)}")
        lines.append(f"{node.output} = {expression}")
        needed |= read
    constants = "".join(f"c{index} = {text}\n" for index, text in enumerate(scope.constants))
    return f"{constants}def forward({', '.join(arguments)}):\n" + "".join(f"    {line}\n" for line in reversed(lines))
