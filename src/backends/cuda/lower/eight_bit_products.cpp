// cuBLASLt multiplies bytes only where the depth is the innermost axis of both factors, and each size a multiple of 16.
// So factors are gathered into that form, a convolution's windows too, and a generated kernel finishes the wide sums.
#include "backends/cuda/lower/rules.hpp"
#include "base/error.hpp"
#include "base/strided.hpp"
#include "graph/eight_bit_product.hpp"
#include "graph/geometry.hpp"
#include "graph/window.hpp"

namespace tbench::cuda {
namespace {

/// batch x rows x depth
Shape padded_factor(Shape shape) {
  for (const int axis : {1, 2}) shape[axis] = divide_up(shape[axis], 16) * 16;
  return shape;
}

/// `place` is statements that set `at` from `batch`, `row` and `depth`, and may clear `inside`.
View gathered(Lowering& lowering, const View& from, const Shape& shape, const std::string& place) {
  const View to = lowering.scratch(from.dtype, padded_factor(shape));
  Kernel kernel{.label = "gather"};
  const std::string source = kernel.elements(from, false);
  kernel.run_for_each(element_count(to.shape), extent_of(from),
                      fmt::format("const Index batch = item / {0}, row = item / {1} % {2}, depth = item % {1};\n"
                                  "bool inside = row < {3} && depth < {4};\nIndex at = 0;\n{5}"
                                  "{6}[item] = inside ? {7}[at] : {8}{{}};\n",
                                  to.strides[0], to.shape[2], to.shape[1], shape[1], shape[2], place,
                                  kernel.elements(to, true), source, name_of(to.dtype)));
  lowering.launch(kernel);
  return to;
}

View as_factor(Lowering& lowering, const View& matrices) {
  if (matrices.shape == padded_factor(matrices.shape) && has_strides(matrices, row_major_strides(matrices.shape)))
    return matrices;
  return gathered(lowering, matrices, matrices.shape,
                  fmt::format("at = batch * {} + row * {} + depth * {};\n", matrices.strides[0], matrices.strides[1],
                              matrices.strides[2]));
}

/// A row for each output pixel, with each tap's channels together.
View windows_as_factor(Lowering& lowering, const View& image, const Window& window) {
  const int64_t channels = window.input[1];
  const Shape shape{1, window.output[0] * plane_size(window.output), window.taps() * channels};
  const bool is_pointwise =
      window.taps() == 1 && element_count(window.stride) == 1 && plane_size(window.input) == plane_size(window.output);
  if (is_pointwise && has_strides(image, channels_last_strides(image.shape)))
    return as_factor(lowering, {image.buffer, image.dtype, shape, row_major_strides(shape)});
  std::string place =
      fmt::format("Index pixel = row, tap = depth / {0};\nat = depth % {0} * {1};\n", channels, image.strides[1]);
  for (size_t axis = window.axes(); axis-- > 0;) {
    place += fmt::format(
        "{{ const int i = int(pixel % {0}) * {1} + int(tap % {2}) * {3} - ({4});\n"
        "inside &= i >= 0 && i < {5}; at += Index(i) * {6}; pixel /= {0}; tap /= {2}; }}\n",
        window.output[2 + axis], window.stride[axis], window.kernel[axis], window.dilation[axis],
        window.pad_before[axis], window.input[2 + axis], image.strides[2 + axis]);
  }
  return gathered(lowering, image, shape, place + fmt::format("at += pixel * {};\n", image.strides[0]));
}

/// Of a convolution or `linear`, laid out before timing.
View weight_as_factor(Lowering& lowering, TensorId id) {
  const Tensor& weight = lowering.graph.tensors[id];
  const Shape shape = padded_factor({1, weight.shape[0], weight.elements() / weight.shape[0]});
  Shape strides = weight.shape.size() > 2 ? channels_last_strides(weight.shape) : row_major_strides(weight.shape);
  strides[0] = shape[2];
  return lowering.constant(weight.dtype, shape, {}, [=, dtype = weight.dtype](const SourceValues& values) {
    HostTensor padded(dtype, shape);
    std::ranges::fill(padded.bytes(), std::byte{0});
    store_strided(values(id), strides, padded.bytes().data());
    return padded;
  });
}

/// `shape` is the batch x rows x columns of `sums` that are no padding, and `strides` the result's that agree with it.
void requantise(Lowering& lowering, const EightBitProduct& product, const View& sums, const Shape& shape,
                const Shape& strides) {
  const View y = lowering.arranged_output(lowering.output(product.plain), strides);
  Kernel kernel{.label = "requantise"};
  std::string value = fmt::format("{} * widen({}[item / {} * {} + item / {} % {} * {} + item % {}])",
                                  literal(product.scale), kernel.elements(sums, false), shape[1] * shape[2],
                                  sums.strides[0], shape[2], shape[1], sums.strides[1], shape[2]);
  if (product.bias != kNone)
    value += fmt::format(" + {}[item % {}]", kernel.elements(lowering.view(product.bias), false), shape[2]);
  if (product.residual != kNone)
    value += fmt::format(" + widen({}[item])",
                         kernel.elements(lowering.arranged(lowering.view(product.residual), strides), false));
  if (product.relu) value = fmt::format("reluf({})", value);
  if (y.dtype == DType::i8) value = fmt::format("clampf(rintf({}), -128.F, 127.F)", value);
  kernel.run_for_each(element_count(shape), element_count(sums.shape),
                      fmt::format("{}[item] = narrow<{}>({});\n", kernel.elements(y, true), name_of(y.dtype), value));
  lowering.launch(kernel);
}

}  // namespace

bool cublas_eight_bit_product(Lowering& lowering, const Task& task) {
  constexpr int kFirstWithF8 = 89;
  const EightBitProduct product = eight_bit_product_of(lowering.graph, lowering.main(task));
  const Node& node = product.plain;
  const Tensor& result = lowering.graph.output(node);
  if (result.dtype == DType::f8 && lowering.device.gpu.architecture < kFirstWithF8)
    throw Unsupported("this GPU has no fp8 arithmetic; use `dtype: int8` or `bf16`");
  View a, b;
  Shape shape, strides = row_major_strides(result.shape);
  if (node.is(OpKind::convolution)) {
    const Window window = window_of(lowering.graph, node);
    if (window.groups > 1)
      throw Unsupported("on a GPU, a convolution in {} cannot have `groups`", name_of(result.dtype));
    a = windows_as_factor(lowering, lowering.input(node, 0), window);
    shape = {1, result.elements() / result.shape[1], result.shape[1]};
    strides = channels_last_strides(result.shape);
  } else {
    const auto [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = product_of(lowering.graph, node);
    if (of_a != of_b)
      throw Unsupported("on a GPU, the batches of a matmul in {} cannot broadcast", name_of(result.dtype));
    a = as_factor(lowering, matrices(lowering, lowering.input(node, 0), batch, m, k, transpose_a));
    if (node.is(OpKind::matmul))
      b = as_factor(lowering, matrices(lowering, lowering.input(node, 1), batch, n, k, !transpose_b));
    shape = {batch, m, n};
  }
  if (!node.is(OpKind::matmul)) b = weight_as_factor(lowering, node.inputs[1]);
  const View sums =
      lowering.scratch(result.dtype == DType::i8 ? DType::i32 : DType::f32, {shape[0], a.shape[1], b.shape[1]});
  if (!lowering.add(lowering.device.cublas.plan({a, permuted(b, {0, 2, 1}), sums}))) return false;
  requantise(lowering, product, sums, shape, strides);
  return true;
}

}  // namespace tbench::cuda
