#include <algorithm>
#include <cmath>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/lower/post_ops.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;

/// A `conv2d` node as oneDNN takes it.
struct Convolution {
  Convolution(const Lowering& lowering, const Node& node) {
    const Graph& graph = lowering.graph;
    const Window window = window_of(graph, node);
    stride = {window.stride[0], window.stride[1]};
    gaps = {window.dilation[0] - 1, window.dilation[1] - 1};
    before = {window.pad_before[0], window.pad_before[1]};
    after = {window.pad_after[0], window.pad_after[1]};

    weight = graph.input(node, 1);
    if (window.groups > 1) {
      weight.shape[0] /= window.groups;
      weight.shape.insert(weight.shape.begin(), window.groups);
    }
    if (node.inputs.size() > 2) bias = row_major_layout(graph.input(node, 2));

    // A convolution by itself is timed in the layout that was asked for. Among others, oneDNN chooses.
    const bool alone = std::ranges::count_if(graph.nodes, [](const Node& other) { return other.is("conv2d"); }) == 1;
    x = alone ? lowering.outer_layout(node.inputs[0]) : any_layout(graph.input(node, 0));
    y = alone ? lowering.outer_layout(node.outputs[0]) : any_layout(graph.output(node));
    if (const char* tag = getenv("TB_TAG"); tag && !alone) {
      auto t = tag[0] == 'b' ? dnnl::memory::format_tag::nChw8c : dnnl::memory::format_tag::nhwc;
      y = Desc(y.get_dims(), y.get_data_type(), t);
      x = Desc(x.get_dims(), x.get_data_type(),
               tag[0] == 'b' && x.get_dims()[1] == 3 ? dnnl::memory::format_tag::nchw : t);
    }
  }

  dnnl::convolution_forward::primitive_desc forward(dnnl::prop_kind kind,
                                                    const dnnl::primitive_attr& attributes = {}) const {
    return {engine(), kind, kDirect, x, any_layout(weight), bias, y, stride, gaps, before, after, attributes};
  }

  Shape stride, gaps, before, after;
  Tensor weight;  ///< with an axis for the groups, if there are several
  Desc x, bias, y;
};

/// Per channel, what a batch norm multiplies by.
std::vector<float> norm_factors(const Node& norm, const SourceValues& values) {
  std::vector<float> factors = values(norm.inputs[1]);
  const std::vector<float> variance = values(norm.inputs[4]);
  const double epsilon = norm.params.number("epsilon");
  for (size_t channel = 0; channel < factors.size(); ++channel)
    factors[channel] /= std::sqrt(variance[channel] + epsilon);
  return factors;
}

std::vector<float> folded_weight(const Node& convolution, const Node& norm, const SourceValues& values) {
  std::vector<float> weight = values(convolution.inputs[1]);
  const std::vector<float> factors = norm_factors(norm, values);
  const size_t per_filter = weight.size() / factors.size();
  for (size_t filter = 0; filter < factors.size(); ++filter) {
    for (float& value : std::span(weight).subspan(filter * per_filter, per_filter)) value *= factors[filter];
  }
  return weight;
}

std::vector<float> folded_bias(const Node& convolution, const Node& norm, const SourceValues& values) {
  const std::vector<float> factors = norm_factors(norm, values);
  const std::vector<float> shift = values(norm.inputs[2]);
  const std::vector<float> mean = values(norm.inputs[3]);
  std::vector<float> bias =
      convolution.inputs.size() > 2 ? values(convolution.inputs[2]) : std::vector<float>(factors.size());
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    bias[channel] = (bias[channel] - mean[channel]) * factors[channel] + shift[channel];
  }
  return bias;
}

}  // namespace

void onednn_convolution(Lowering& lowering) {
  const Node& node = lowering.node();
  const Node* norm = lowering.group().size() > 1 && lowering.node(1).is("batchnorm") ? &lowering.node(1) : nullptr;
  const dnnl::prop_kind kind = forward_kind(lowering.graph);
  Convolution convolution(lowering, node);
  if (norm != nullptr) convolution.bias = row_major_layout(lowering.graph.input(*norm, 2));
  // The post-ops need the result's layout, so let oneDNN choose without them first.
  const auto bare = convolution.forward(kind);
  convolution.x = bare.src_desc();
  convolution.y = bare.dst_desc();

  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], convolution.x)}};
  const PostOps post_ops(lowering, convolution.y, convolution.y.get_dims());
  const auto primitive = convolution.forward(kind, post_ops.attributes());
  if (norm != nullptr) {
    arguments[DNNL_ARG_WEIGHTS] =
        lowering.constant(convolution.weight, primitive.weights_desc(), std::bind_front(folded_weight, node, *norm));
    arguments[DNNL_ARG_BIAS] =
        lowering.constant(lowering.graph.input(*norm, 2), convolution.bias, std::bind_front(folded_bias, node, *norm));
  } else {
    arguments[DNNL_ARG_WEIGHTS] = lowering.read(node.inputs[1], primitive.weights_desc());
    if (node.inputs.size() > 2) arguments[DNNL_ARG_BIAS] = lowering.read(node.inputs[2], convolution.bias);
  }
  post_ops.add_arguments(arguments);
  lowering.emit(primitive, arguments);
}

void onednn_convolution_data(Lowering& lowering) {
  const Node& node = lowering.node();
  const Convolution c(lowering, lowering.graph.nodes[node.forward]);
  const auto hint = c.forward(dnnl::prop_kind::forward_training);
  const dnnl::convolution_backward_data::primitive_desc primitive(engine(), kDirect, hint.src_desc(),
                                                                  any_layout(c.weight), hint.dst_desc(), c.stride,
                                                                  c.gaps, c.before, c.after, hint, arena_attributes());
  lowering.emit(primitive, {{DNNL_ARG_DIFF_DST, lowering.read(node.inputs[0], primitive.diff_dst_desc())},
                            {DNNL_ARG_WEIGHTS, lowering.read(node.inputs[1], primitive.weights_desc())},
                            {DNNL_ARG_DIFF_SRC, lowering.write(node.outputs[0], primitive.diff_src_desc())}});
}

void onednn_convolution_weights(Lowering& lowering) {
  const Node& node = lowering.node();
  const Convolution c(lowering, lowering.graph.nodes[node.forward]);
  const auto hint = c.forward(dnnl::prop_kind::forward_training);
  const dnnl::convolution_backward_weights::primitive_desc primitive(
      engine(), kDirect, hint.src_desc(), any_layout(c.weight), c.bias, hint.dst_desc(), c.stride, c.gaps, c.before,
      c.after, hint, arena_attributes());
  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], primitive.src_desc())},
                      {DNNL_ARG_DIFF_DST, lowering.read(node.inputs[1], primitive.diff_dst_desc())},
                      {DNNL_ARG_DIFF_WEIGHTS, lowering.write(node.outputs[0], primitive.diff_weights_desc())}};
  if (node.outputs.size() > 1) arguments[DNNL_ARG_DIFF_BIAS] = lowering.write(node.outputs[1], c.bias);
  lowering.emit(primitive, arguments);
}

}  // namespace tbench::cpu
