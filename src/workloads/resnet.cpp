// ResNet v1.5, with the node names of torchvision's feature extraction.
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "graph/builder.hpp"
#include "graph/eight_bit_product.hpp"
#include "graph/op.hpp"
#include "workloads/eight_bit_layers.hpp"
#include "workloads/forward.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

struct Convolution {
  int64_t filters, kernel, stride;
};

Json window_keys(int64_t kernel, int64_t stride) {
  return {{"kernel", {kernel, kernel}}, {"stride", {stride, stride}}, {"padding", {kernel / 2, kernel / 2}}};
}

Params convolution_keys(const Convolution& convolution, bool has_bias) {
  Json keys = window_keys(convolution.kernel, convolution.stride);
  keys["filters"] = convolution.filters;
  keys["bias"] = has_bias;
  return Params(std::move(keys));
}

TensorId add_normalised_convolution(Graph& graph, const std::string& conv_name, const std::string& norm_name,
                                    TensorId x, const Convolution& convolution) {
  x = apply(graph, conv_name, "conv2d", {x}, convolution_keys(convolution, false));
  return apply(graph, norm_name, "batchnorm", {x}, Params(Json{{"epsilon", 1e-5}}));
}

/// As in a quantised network, the norm has become the convolution's weight and bias.
TensorId add_eight_bit_convolution(Graph& graph, const std::string& name, TensorId x, const Convolution& convolution,
                                   const EightBitEpilogue& epilogue) {
  return add_eight_bit_product(graph, {name, find_op("conv2d"), convolution_keys(convolution, true), {x}}, epilogue);
}

TensorId add_eight_bit_block(Graph& graph, const std::string& prefix, TensorId x, const std::vector<Convolution>& path,
                             int64_t stride) {
  const int64_t filters = path.back().filters;
  const bool keeps_shape = stride == 1 && graph.tensors[x].shape[1] == filters;
  const TensorId shortcut =
      keeps_shape ? x : add_eight_bit_convolution(graph, prefix + "downsample.0", x, {filters, 1, stride}, {});
  for (size_t index = 0; index < path.size(); ++index) {
    x = add_eight_bit_convolution(graph, fmt::format("{}conv{}", prefix, index + 1), x, path[index],
                                  {true, index + 1 == path.size() ? shortcut : kNone});
  }
  return x;
}

TensorId add_block(Graph& graph, const std::string& prefix, TensorId input, const std::vector<Convolution>& path,
                   int64_t stride) {
  const auto relu_name = [&](size_t index) { return prefix + (index == 0 ? "relu" : fmt::format("relu_{}", index)); };
  TensorId x = input;
  for (size_t index = 0; index < path.size(); ++index) {
    if (index > 0) x = apply(graph, relu_name(index - 1), "relu", {x});
    x = add_normalised_convolution(graph, fmt::format("{}conv{}", prefix, index + 1),
                                   fmt::format("{}bn{}", prefix, index + 1), x, path[index]);
  }
  TensorId shortcut = input;
  if (graph.tensors[x].shape != graph.tensors[input].shape) {
    shortcut = add_normalised_convolution(graph, prefix + "downsample.0", prefix + "downsample.1", input,
                                          {path.back().filters, 1, stride});
  }
  return apply(graph, relu_name(path.size() - 1), "relu", {apply(graph, prefix + "add", "add", {x, shortcut})});
}

void build_resnet(Graph& graph, const Params& params, const std::array<int, 4>& blocks, bool bottleneck) {
  const int64_t batch = params.integer("batch");
  TensorId x = add_input(graph, "x", {batch, 3, params.integer("image"), params.integer("image")});
  const bool in_eight_bits = is_eight_bit(graph.dtype);
  x = in_eight_bits ? add_eight_bit_convolution(graph, "conv1", x, {64, 7, 2}, {.relu = true})
                    : apply(graph, "relu", "relu", {add_normalised_convolution(graph, "conv1", "bn1", x, {64, 7, 2})});
  x = apply(graph, "maxpool", "maxpool2d", {x}, Params(window_keys(3, 2)));
  for (int layer = 0; layer < 4; ++layer) {
    const int64_t width = 64 << layer;
    for (int block = 0; block < blocks[layer]; ++block) {
      const int64_t stride = layer > 0 && block == 0 ? 2 : 1;
      const auto path = bottleneck ? std::vector<Convolution>{{width, 1, 1}, {width, 3, stride}, {4 * width, 1, 1}}
                                   : std::vector<Convolution>{{width, 3, stride}, {width, 3, 1}};
      x = (in_eight_bits ? add_eight_bit_block : add_block)(graph, fmt::format("layer{}.{}.", layer + 1, block), x,
                                                            path, stride);
    }
  }
  if (in_eight_bits) x = add_cast(graph, "avgpool.widen", x, DType::f32);
  x = apply(graph, "avgpool", "global_avgpool", {x});
  if (in_eight_bits) x = add_cast(graph, "avgpool.narrow", x, graph.dtype);
  x = apply(graph, "flatten", "reshape", {x}, Params(Json{{"to", Shape{batch, -1}}}));
  x = apply(graph, "fc", "linear", {x}, Params(Json{{"features", params.integer("classes")}, {"bias", true}}));
  if (graph.pass == Pass::train) apply(graph, "loss", "cross_entropy", {x}, Params(Json{{"axis", -1}}));
}

}  // namespace

void build_resnet18(Graph& graph, const Params& params) { build_resnet(graph, params, {2, 2, 2, 2}, false); }
void build_resnet50(Graph& graph, const Params& params) { build_resnet(graph, params, {3, 4, 6, 3}, true); }

}  // namespace tbench
