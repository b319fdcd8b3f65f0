"""The ops that have neither a program nor a window."""

from .nodes import Node, Value, padded, translates


def listed(values: list[Value]) -> str:
    return ", ".join(map(str, values))


@translates("matmul", "transpose_a transpose_b")
def matmul(node: Node) -> str:
    a, b = (f"{x}.mT" if node.keys[f"transpose_{side}"] else x for x, side in zip(node.inputs, "ab", strict=True))
    return f"{a} @ {b}"


@translates("linear", "features bias")
def linear(node: Node) -> str:
    return f"F.linear({listed(node.inputs)})"


@translates("batchnorm", "epsilon")
def stored_batchnorm(node: Node) -> str:
    x, scale, shift, mean, variance = node.inputs
    return f"F.batch_norm({x}, {mean}, {variance}, {scale}, {shift}, False, 0.0, {node.keys['epsilon']})"


@translates("batchnorm_training", "epsilon")
def batchnorm(node: Node) -> str:
    x, scale, shift = node.inputs
    return f"F.batch_norm({x}, None, None, {scale}, {shift}, True, 0.0, {node.keys['epsilon']})"


@translates("layernorm rmsnorm groupnorm", "epsilon groups")
def sample_norm(node: Node) -> str:
    x, *parameters = node.inputs
    # They are f32 beside a half type too, which only some kernels take.
    mixes = not node.scope.on_gpu and node.op != "rmsnorm"
    given = ", ".join(str(one) if mixes else one.to(x.dtype) for one in parameters)
    extent = node.keys["groups"] if node.op == "groupnorm" else x.shape[-1:]
    return f"F.{node.op.removesuffix('norm')}_norm({x}, {extent}, {given}, {node.keys['epsilon']})"


@translates("softmax", "axis")
def softmax(node: Node) -> str:
    return f"torch.softmax({node.inputs[0]}, {node.keys['axis']})"


def with_an_axis(node: Node, scalar: str) -> str:
    """A tensor with no axes promotes by other rules, and some ops refuse it."""
    return f"{scalar}.view(1)" if node.output.readers else scalar


@translates("cross_entropy", "axis")
def cross_entropy(node: Node) -> str:
    x, labels = node.inputs
    scores, targets = x.to(node.output.dtype), labels.to("torch.int64")
    axis = node.keys["axis"] % len(x.shape)
    if axis != 1:
        scores, targets = f"{scores}.movedim({axis}, -1).reshape(-1, {x.shape[axis]})", f"{targets}.flatten()"
    return with_an_axis(node, f"F.cross_entropy({scores}, {targets})")


@translates("attention", "causal scale")
def attention(node: Node) -> str:
    q, k, v, *given = node.inputs
    seq, kv_seq = q.shape[2], k.shape[2]
    mask = None
    if given:
        mask = given[0].to(q.dtype) if given[0].is_float else str(given[0])
        if len(given[0].shape) < 4:
            mask += f".view({[1] * (4 - len(given[0].shape)) + given[0].shape})"
    # PyTorch's own causal mask is aligned to the first key, which is the same only for a square.
    is_causal = node.keys["causal"] and seq == kv_seq and not given
    if node.keys["causal"] and not is_causal and seq > 1:
        seen = node.scope.constant(f"torch.ones({seq}, {kv_seq}, dtype=torch.bool, device=device).tril({kv_seq - seq})")
        mask = f"torch.where({seen}, {mask}, {'-torch.inf' if given[0].is_float else False})" if given else seen
    options = f"is_causal={is_causal}, scale={node.keys.get('scale')}" + ", enable_gqa=True" * (
        q.shape[1] != k.shape[1]
    )
    return f"F.scaled_dot_product_attention({q}, {k}, {v}, {mask}, {options})"


@translates("rope", "theta offset interleaved")
def rope(node: Node) -> str:
    x, cos, sin = node.inputs
    half = x.shape[-1] // 2
    a, b = (f"{x}[..., {part}]" for part in (("::2", "1::2") if node.keys["interleaved"] else (f":{half}", f"{half}:")))
    turned = f"({a} * {cos} - {b} * {sin}, {b} * {cos} + {a} * {sin}), -1"
    joined = f"torch.stack({turned}).flatten(-2)" if node.keys["interleaved"] else f"torch.cat({turned})"
    return Value(joined, [], cos.dtype).to(x.dtype)


@translates("embedding", "vocabulary features")
def embedding(node: Node) -> str:
    return f"F.embedding({listed(node.inputs)})"


@translates("sum mean amax", "axes")
def reduction(node: Node) -> str:
    x = node.inputs[0]
    axes = sorted({axis % len(x.shape) for axis in node.keys.get("axes") or range(len(x.shape))})
    if len(axes) < len(x.shape):
        return f"{x}.{node.op}({axes})"
    return with_an_axis(node, f"{x}.{node.op}()")


@translates("global_avgpool")
def global_avgpool(node: Node) -> str:
    return f"{node.inputs[0]}.mean({list(range(2, len(node.output.shape)))}, keepdim=True)"


@translates("broadcast", "from to scale")
def broadcast(node: Node) -> str:
    x = node.inputs[0] if node.keys["scale"] == 1 else f"({node.inputs[0]} * {node.keys['scale']})"
    return f"{x}.reshape({node.keys['from']}).expand({node.output.shape})"


@translates("reshape", "to")
def reshape(node: Node) -> str:
    return f"{node.inputs[0]}.reshape({node.output.shape})"


@translates("permute", "axes")
def permute(node: Node) -> str:
    """Inside a graph it stays a view, and costs what it makes the next op cost."""
    return f"{node.inputs[0]}.permute({node.keys['axes']})" + ".contiguous()" * node.output.is_output


@translates("concat", "axis")
def concat(node: Node) -> str:
    return f"torch.cat([{listed(node.inputs)}], {node.keys['axis']})"


@translates("slice", "axis start end step")
def slice_of(node: Node) -> str:
    x, keys = node.inputs[0], node.keys
    return f"{x}[{':, ' * (keys['axis'] % len(x.shape))}{keys['start']}:{keys.get('end')}:{keys.get('step', 1)}]"


@translates("pad", "before after mode value")
def pad(node: Node) -> str:
    x, mode = node.inputs[0], node.keys["mode"]
    rank = len(x.shape)
    before, after = (([0] * rank + list(node.keys.get(key) or []))[-rank:] for key in ("before", "after"))
    first = next((axis for axis in range(rank) if before[axis] or after[axis]), rank - 1)
    if mode == "constant":
        return padded(x, before[first:], after[first:], f", value=float('{node.keys['value']}')")
    first = min(first, 2)
    if first > 0 and rank - first <= 3 and x.is_float:
        return padded(x, before[first:], after[first:], f", '{mode}'")
    text = str(x)  # PyTorch pads in these ways only the last axes of an image
    for axis, size in enumerate(x.shape):
        if before[axis] or after[axis]:
            places = f"torch.arange({-before[axis]}, {size + after[axis]}, device=device)"
            edges = f"{places}.clamp(0, {size - 1})"
            index = node.scope.constant(f"2 * {edges} - {places}" if mode == "reflect" else edges)
            text += f".index_select({axis}, {index})"
    return text


@translates("interpolate", "size scale mode align_corners")
def interpolate(node: Node) -> str:
    x, mode, scale = node.inputs[0], node.keys["mode"], node.keys.get("scale")
    axes = len(x.shape) - 2
    size = None if scale else node.output.shape[2:]
    corners = None if mode == "nearest" else node.keys["align_corners"]
    if mode == "cubic" and axes == 3:
        raise node.refusal("cubic interpolation along three axes")
    if mode == "cubic" and axes == 1:
        image = f"{x}.unsqueeze(2), {size and [1, *size]}, {scale and [1.0, float(scale)]}"
        return f"F.interpolate({image}, 'bicubic', {corners}).squeeze(2)"
    name = mode if mode == "nearest" else ("", "bi", "tri")[axes - 1] + mode
    return f"F.interpolate({x}, {size}, {scale and float(scale)}, '{name}', {corners})"
