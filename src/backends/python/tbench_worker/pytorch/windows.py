"""Convolutions and pools. PyTorch pads both ends of an axis alike, so any other padding is a step of its own."""

from collections.abc import Iterator

from .nodes import Node, padded, translates

WINDOW_KEYS = "kernel stride padding padding_after dilation"


class Window:
    def __init__(self, node: Node) -> None:
        assert node.window is not None
        self.kernel, self.stride, self.dilation = (node.window[key] for key in ("kernel", "stride", "dilation"))
        self.before, self.after = node.window["pad_before"], node.window["pad_after"]
        self.groups, self.counts_padding = node.window["groups"], node.window["counts_padding"]
        self.inputs, self.outputs = node.inputs[0].shape[2:], node.output.shape[2:]
        self.spans = [(size - 1) * step + 1 for size, step in zip(self.kernel, self.dilation, strict=True)]
        self.axes = len(self.kernel)

    def each_axis(self) -> Iterator[tuple[int, int, int, int]]:
        return zip(self.inputs, self.spans, self.stride, self.before, strict=True)

    def fits_even_padding(self, rounds_up: bool = False) -> bool:
        """Whether PyTorch finds the same windows with `before` at both ends."""
        sizes = []
        for size, span, stride, padding in self.each_axis():
            last = (size + 2 * padding - span + (stride - 1 if rounds_up else 0)) // stride
            sizes.append(last if rounds_up and last * stride >= size + padding else last + 1)
        return sizes == self.outputs

    def ceil_mode(self) -> bool | None:
        """For a pool; None if it cannot pad by itself."""
        if any(padding > size // 2 for padding, size in zip(self.before, self.kernel, strict=True)):
            return None
        return next((mode for mode in (False, True) if self.fits_even_padding(mode)), None)


@translates("conv1d conv2d conv3d", WINDOW_KEYS + " filters groups bias")
def convolution(node: Node) -> str:
    window = Window(node)
    x, weight, bias = [*node.inputs, None][:3]
    image, padding = (x, window.before) if window.fits_even_padding() else (padded(x, window.before, window.after), 0)
    return f"F.{node.op}({image}, {weight}, {bias}, {window.stride}, {padding}, {window.dilation}, {window.groups})"


@translates("conv_transpose1d conv_transpose2d conv_transpose3d", WINDOW_KEYS + " filters groups bias output_padding")
def transposed_convolution(node: Node) -> str:
    window = Window(node)
    whole = [(size - 1) * stride + span for size, span, stride, _ in window.each_axis()]
    extra = [size - full + 2 * cut for size, full, cut in zip(window.outputs, whole, window.before, strict=True)]

    def call(padding: object, output_padding: object) -> str:
        operands = f"{node.inputs[0]}, {node.inputs[1]}, None"
        return (
            f"F.{node.op}({operands}, {window.stride}, {padding}, {output_padding}, {window.groups}, {window.dilation})"
        )

    if all(0 <= size < stride for size, stride in zip(extra, window.stride, strict=True)):
        return call(window.before, extra)
    after = [size - cut for size, cut in zip(extra, window.before, strict=True)]
    return padded(call(0, 0), [-cut for cut in window.before], after)


@translates("maxpool1d maxpool2d maxpool3d", WINDOW_KEYS + " ceil_mode")
def max_pool(node: Node) -> str:
    window = Window(node)
    x, padding, ceil_mode = str(node.inputs[0]), window.before, window.ceil_mode()
    if ceil_mode is None:
        x, padding, ceil_mode = padded(x, window.before, window.after, ", value=-torch.inf"), 0, False
    return f"F.max_pool{window.axes}d({x}, {window.kernel}, {window.stride}, {padding}, {window.dilation}, {ceil_mode})"


@translates("avgpool1d avgpool2d avgpool3d", WINDOW_KEYS + " ceil_mode count_include_pad")
def average_pool(node: Node) -> str:
    window, x = Window(node), node.inputs[0]
    pool = f"F.avg_pool{window.axes}d({{}}, {window.kernel}, {window.stride}{{}})"
    ceil_mode, is_dilated = window.ceil_mode(), max(window.dilation) > 1
    is_small = window.axes == 3 and any(size < span for size, span, _, _ in window.each_axis())
    if ceil_mode is not None and not (ceil_mode and window.counts_padding) and not is_dilated and not is_small:
        return pool.format(x, f", {window.before}, {ceil_mode}, {window.counts_padding}")
    where = f"dtype={x.dtype}, device=device"

    def mean_of(tensor: object, channels: int) -> str:
        whole = padded(tensor, window.before, window.after)
        if not is_dilated:
            return pool.format(whole, "")
        # PyTorch has a dilated one only as a convolution.
        ones = node.scope.constant(f"torch.ones({[channels, 1, *window.kernel]}, {where})")
        total = f"F.conv{window.axes}d({whole}, {ones}, None, {window.stride}, 0, {window.dilation}, {channels})"
        return f"({total} / {ones}[0].numel())"

    if window.counts_padding:
        return mean_of(x, x.shape[1])
    share_inside = node.scope.constant(mean_of(f"torch.ones({[1, 1, *window.inputs]}, {where})", 1))
    return f"{mean_of(x, x.shape[1])} / {share_inside}"
