// maxpool2d, avgpool2d and their gradients.
#include <numeric>

#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

bool is_backward(const Node& node) { return node.op->name.ends_with("_backward"); }
bool is_max(const Node& node) { return node.op->name.starts_with("max"); }

/// What the pool reads (dy for a gradient) and what it writes, in the graph's layout.
std::pair<View, View> images_of(Lowering& lowering, const Node& node) {
  const View from = lowering.view(node.inputs.back());
  const View to = lowering.output(node);
  return {lowering.arranged(from, lowering.image_strides(from.shape)),
          lowering.arranged_output(to, lowering.image_strides(to.shape))};
}

bool taps_fit_in_a_byte(const Window& window) { return window.kernel[0] * window.kernel[1] <= 256; }

/// The struct W that `pooling.cuh` takes.
std::string describe(const Window& window, DType dtype, int64_t channels, int64_t vector) {
  const int64_t extent = std::max(element_count(window.input), element_count(window.output));
  return fmt::format(
      "struct W {{\nusing Element = {};\nusing Tap = {};\nusing Index = {};\nenum : int {{\n"
      "channels = {}, vector = {}, height = {}, width = {}, out_height = {}, out_width = {},\n"
      "kernel_height = {}, kernel_width = {}, stride_height = {}, stride_width = {},\n"
      "pad_top = {}, pad_left = {}, counts_padding = {}\n}};\n}};\n",
      name_of(dtype), taps_fit_in_a_byte(window) ? "u8" : "i32", index_type(extent), channels, vector, window.input[2],
      window.input[3], window.output[2], window.output[3], window.kernel[0], window.kernel[1], window.stride[0],
      window.stride[1], window.pad_before[0], window.pad_before[1], window.counts_padding);
}

/// For each output of a max pool, which tap won. The forward node makes room for it if a gradient needs it.
std::optional<View> winners_of(Lowering& lowering, const Task& task, const Window& window) {
  const Node& node = lowering.main(task);
  if (!is_max(node)) return std::nullopt;
  if (is_backward(node)) return lowering.saved.at(node.forward).at(0);
  if (!lowering.has_gradient(task.main)) return std::nullopt;
  const int64_t words = divide_up(element_count(window.output), taps_fit_in_a_byte(window) ? 4 : 1);
  return lowering.saved[task.main].emplace_back(lowering.scratch(DType::i32, {words}));
}

}  // namespace

bool cudnn_pool(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  if (is_max(node) && lowering.has_gradient(task.main)) return false;  // only the generated kernel keeps the winners
  const Window window = window_of(lowering.graph, node);
  const auto images = images_of(lowering, node);
  const cudnnResampleMode_t average =
      window.counts_padding ? CUDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING : CUDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING;
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    const bool backward = is_backward(node);
    const auto x = graph.memory(backward ? images.second : images.first);
    const auto y = graph.memory(backward ? images.first : images.second);
    graph.pool(is_max(node) ? CUDNN_RESAMPLE_MAXPOOL : average, window, backward, x, y);
  }));
}

bool generate_pool(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Window window = window_of(lowering.graph, node);
  const auto [from, to] = images_of(lowering, node);
  // NCHW is NHWC with more images of one channel each.
  const int64_t channels = lowering.graph.layout == Layout::nhwc ? window.input[1] : 1;
  const int64_t vector = std::gcd(channels, 16 / size_of(to.dtype));

  Kernel kernel{.label = node.op->name, .count = element_count(to.shape) / vector};
  kernel.blocks = divide_up(kernel.count, kBlockSize);
  std::string pointers = kernel.pointer(from.buffer, false);
  pointers += ", " + kernel.pointer(to.buffer, true);
  if (const auto winners = winners_of(lowering, task, window)) {
    pointers += ", " + kernel.pointer(winners->buffer, !is_backward(node));
  }
  kernel.body = describe(window, to.dtype, channels, vector) +
                fmt::format(
                    "const W::Index item = W::Index(blockIdx.x) * kBlockSize + threadIdx.x;\n"
                    "if (item < count) {}<W>(item, {});\n",
                    node.op->name, pointers);
  lowering.launch(kernel);
  return true;
}

}  // namespace tbench::cuda
