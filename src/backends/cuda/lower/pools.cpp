// Max and average pools, and their gradients.
#include <numeric>

#include <fmt/ranges.h>
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

bool is_backward(const Node& node) { return node.op->is_gradient; }
bool is_max(const Node& node) { return node.is(OpKind::maxpool, OpKind::maxpool_backward); }

/// What the pool reads (dy for a gradient) and what it writes, in the graph's layout.
std::pair<View, View> images_of(Lowering& lowering, const Node& node) {
  const View from = lowering.view(node.inputs.back());
  const View to = lowering.output(node);
  return {lowering.arranged(from, lowering.image_strides(from.shape)),
          lowering.arranged_output(to, lowering.image_strides(to.shape))};
}

bool taps_fit_in_a_byte(const Window& window) { return window.taps() <= 256; }

/// The struct W that `pooling.cuh` takes. A window of fewer than three axes gets the missing ones in front.
std::string describe(const Window& window, DType dtype, int64_t channels, int64_t vector) {
  std::string axes;
  for (size_t slot = 0; slot < 3; ++slot) {
    const size_t axis = slot + window.axes() - 3;
    const Shape sizes = slot + window.axes() < 3
                            ? Shape{1, 1, 1, 1, 1, 0}
                            : Shape{window.input[2 + axis], window.output[2 + axis], window.kernel[axis],
                                    window.stride[axis],    window.dilation[axis],   window.pad_before[axis]};
    axes +=
        fmt::format("using {} = PoolAxis<{}>;\n", std::array{"Depth", "Height", "Width"}[slot], fmt::join(sizes, ", "));
  }
  return fmt::format(
      "struct W {{\nusing Element = {};\nusing Tap = {};\nusing Index = {};\n{}enum : int {{ channels = {}, vector = "
      "{}, counts_padding = {} }};\n}};\n",
      name_of(dtype), taps_fit_in_a_byte(window) ? "u8" : "i32",
      index_type(std::max(element_count(window.input), element_count(window.output))), axes, channels, vector,
      window.counts_padding);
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
  if (size_of(lowering.graph.output(node).dtype) == 1) return false;
  const Window window = window_of(lowering.graph, node);
  if (window.dilation != Shape{1, 1}) return false;  // which also leaves out one and three axes
  const auto images = images_of(lowering, node);
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    graph.pool(is_max(node), window, images.first, images.second);
  }));
}

bool generate_pool(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Window window = window_of(lowering.graph, node);
  const auto [from, to] = images_of(lowering, node);
  // NCHW is NHWC with more images of one channel each.
  const int64_t channels = lowering.graph.layout == Layout::nhwc ? window.input[1] : 1;
  const int64_t vector = std::gcd(channels, 16 / size_of(to.dtype));

  Kernel kernel{.label = node.op->name, .body = describe(window, to.dtype, channels, vector)};
  std::string pointers = kernel.pointer(from.buffer, false);
  pointers += ", " + kernel.pointer(to.buffer, true);
  if (const auto winners = winners_of(lowering, task, window)) {
    pointers += ", " + kernel.pointer(winners->buffer, !is_backward(node));
  }
  kernel.run_for_each(element_count(to.shape) / vector,
                      std::max(element_count(window.input), element_count(window.output)),
                      fmt::format("{}pool{}<W>(item, {});\n", is_max(node) ? "max" : "avg",
                                  is_backward(node) ? "_backward" : "", pointers));
  lowering.launch(kernel);
  return true;
}

}  // namespace tbench::cuda
