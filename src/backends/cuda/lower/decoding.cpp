// Packed weights, and a decoder's caches. `kernels/decoding.cuh` has the device code.
#include <fmt/format.h>

#include "backends/cuda/lower/rules.hpp"
#include "graph/geometry.hpp"
#include "graph/packed_product.hpp"

namespace tbench::cuda {
namespace {

/// Up to here a product only streams its weight. With more rows, widening it once for cuBLASLt pays.
constexpr int64_t kMostStreamedRows = 8;
constexpr int64_t kWarpsInBlock = kBlockSize / 32;

View dense_input(Lowering& lowering, const Node& node, size_t index) {
  return lowering.row_major(lowering.input(node, index), lowering.graph.input(node, index).shape);
}

View dense_output(Lowering& lowering, const Node& node, size_t index = 0) {
  return lowering.row_major_output(lowering.output(node, index), lowering.graph.output(node, index).shape);
}

/// A thread for each element of `to`, which becomes the weight's element at `index`.
void widen_weight(Lowering& lowering, const Node& node, Kernel kernel, const std::string& index, const View& to) {
  const PackedProduct sizes = packed_product_of(lowering.graph, node);
  const std::string weight = kernel.elements(lowering.input(node, sizes.weight), false);
  const std::string scales =
      sizes.is_quantised() ? kernel.elements(lowering.input(node, sizes.weight + 1), false) : "nullptr";
  kernel.run_for_each(element_count(to.shape), sizes.features * sizes.depth,
                      fmt::format("{}[item] = narrow<{}>(weight_at<{}, {}>({}, {}, {}));\n", kernel.elements(to, true),
                                  name_of(to.dtype), sizes.bits, sizes.group, weight, scales, index));
  lowering.launch(kernel);
}

bool multiply_widened(Lowering& lowering, const Node& node, const PackedProduct& sizes) {
  const DType dtype = lowering.graph.float_dtype();
  const Shape shape{1, sizes.rows, sizes.depth};
  const View x =
      sizes.is_quantised() ? lowering.scratch(dtype, shape) : lowering.row_major(lowering.input(node, 0), shape);
  if (sizes.is_quantised()) {
    Kernel kernel{.label = "widen_input"};
    const std::string scales = kernel.elements(dense_input(lowering, node, 0), false);
    const std::string codes = kernel.elements(dense_input(lowering, node, 1), false);
    kernel.run_for_each(element_count(shape), 0,
                        fmt::format("{}[item] = narrow<{}>({}[item] * {}[item / kQuantisedBlock]);\n",
                                    kernel.elements(x, true), name_of(dtype), codes, scales));
    lowering.launch(kernel);
  }
  const View weight = lowering.scratch(dtype, {1, sizes.features, sizes.depth});
  widen_weight(lowering, node, {.label = "widen_weight"}, "item", weight);
  Gemm gemm{x, permuted(weight, {0, 2, 1}),
            lowering.row_major_output(lowering.output(node), {1, sizes.rows, sizes.features})};
  if (sizes.bias) gemm.bias = lowering.input(node, *sizes.bias);
  return multiply_with_epilogue(lowering, gemm);
}

}  // namespace

bool generate_quantise(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Kernel kernel{.label = node.op->name};
  const std::string x = kernel.elements(dense_input(lowering, node, 0), false);
  const std::string scales = kernel.elements(dense_output(lowering, node, 0), true);
  const std::string codes = kernel.elements(dense_output(lowering, node, 1), true);
  kernel.run_for_each(
      lowering.graph.output(node).elements(), lowering.graph.input(node, 0).elements(),
      fmt::format("quantise_block({} + item * kQuantisedBlock, {}, {} + item, {} + item * kQuantisedBlock);\n", x,
                  literal(kLeastQuantised), scales, codes));
  lowering.launch(kernel);
  return true;
}

bool generate_packed_linear(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const PackedProduct sizes = packed_product_of(lowering.graph, node);
  if (sizes.rows > kMostStreamedRows) return multiply_widened(lowering, node, sizes);
  Kernel kernel{.label = sizes.is_quantised() ? fmt::format("int{}_weights_by_int8_inputs", sizes.bits) : node.op->name,
                .blocks = divide_up(sizes.features, kWarpsInBlock)};
  const View y = dense_output(lowering, node);
  std::string arguments;
  for (size_t input = 0; input < node.inputs.size(); ++input)
    arguments += kernel.elements(dense_input(lowering, node, input), false) + ", ";
  if (!sizes.bias) arguments += fmt::format("static_cast<const {}*>(nullptr), ", name_of(y.dtype));
  kernel.body = fmt::format(
      "struct P {{ enum : long long {{ rows = {}, features = {}, depth = {}, bits = {}, group = {} }}; }};\n"
      "multiply_{}<P>({}{});\n",
      sizes.rows, sizes.features, sizes.depth, sizes.bits, sizes.group, sizes.is_quantised() ? "codes" : "halves",
      arguments, kernel.elements(y, true));
  lowering.launch(kernel);
  return true;
}

bool generate_packed_embedding(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const PackedProduct sizes = packed_product_of(lowering.graph, node);
  Kernel kernel{.label = node.op->name};
  const std::string index =
      fmt::format("clampi({0}[item / {1}], 0, {2} - 1) * {1} + item % {1}",
                  kernel.elements(dense_input(lowering, node, 0), false), sizes.depth, sizes.features);
  widen_weight(lowering, node, std::move(kernel), index, dense_output(lowering, node));
  return true;
}

bool generate_cache_write(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View rows = dense_input(lowering, node, 1);
  const View cache = lowering.output(node);
  Kernel kernel{.label = node.op->name};
  const std::string from = kernel.elements(rows, false);
  const std::string positions = kernel.elements(lowering.input(node, 2), false);
  kernel.run_for_each(
      element_count(rows.shape), element_count(cache.shape),
      fmt::format("{0}[(item / {1} * {2} + {3}[0]) * {4} + item % {1}] = narrow<{5}>(widen({6}[item]));\n",
                  kernel.elements(cache, true), rows.shape[2] * rows.shape[3], cache.shape[2], positions,
                  cache.shape[3], name_of(cache.dtype), from));
  lowering.launch(kernel);
  return true;
}

bool generate_cached_attention(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Attention sizes = attention_of(lowering.graph, node);
  Kernel kernel{.label = node.op->name, .blocks = sizes.batch * sizes.heads};
  std::string arguments;
  for (size_t input = 0; input < node.inputs.size(); ++input)
    arguments += kernel.elements(dense_input(lowering, node, input), false) + ", ";
  kernel.body = fmt::format(
      "struct A {{ enum : long long {{ group = {}, capacity = {}, width = {} }}; }};\nattend_to_cache<A>({}{}, {});\n",
      sizes.heads / sizes.kv_heads, sizes.kv_seq, sizes.head_dim, arguments, literal(sizes.scale),
      kernel.elements(dense_output(lowering, node), true));
  lowering.launch(kernel);
  return true;
}

}  // namespace tbench::cuda
