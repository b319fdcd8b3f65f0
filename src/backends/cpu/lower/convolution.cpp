#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/lower/post_ops.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "backends/folding.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;

struct Layouts {
  Desc x, y;
};

/// The layouts of a convolution's images, the best first.
std::vector<Layouts> layouts_to_try(const Lowering& lowering, const Node& node) {
  using Tag = dnnl::memory::format_tag;
  const Graph& graph = lowering.graph;
  const Tensor& x = graph.input(node, 0);
  const Tensor& y = graph.output(node);
  const auto tagged = [&](Tag of_x, Tag of_y) {
    return Layouts{{x.shape, data_type(x.dtype), of_x}, {y.shape, data_type(y.dtype), of_y}};
  };
  std::vector<Layouts> all;
  // A convolution by itself is timed in the layout that was asked for.
  if (std::ranges::count_if(graph.nodes, [](const Node& other) { return other.is("conv2d"); }) == 1) {
    all.push_back({lowering.outer_layout(node.inputs[0]), lowering.outer_layout(node.outputs[0])});
  }
  // On AVX2, oneDNN would choose NHWC, where its kernels are slower than on blocks of 8 channels.
  if (simd::current_isa() == "avx2" && !is_half(x.dtype) && y.shape[1] % 8 == 0) {
    if (x.shape[1] % 8 == 0) all.push_back(tagged(Tag::nChw8c, Tag::nChw8c));
    if (x.shape[1] < 8) all.push_back(tagged(Tag::nchw, Tag::nChw8c));
  }
  for (const Tag tag : {Tag::any, Tag::nhwc, Tag::nchw}) all.push_back(tagged(tag, tag));
  return all;
}

/// A `conv2d` node as oneDNN takes it.
struct Convolution {
  Convolution(const Lowering& lowering, const Node& node) : choices(layouts_to_try(lowering, node)) {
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
  }

  dnnl::convolution_forward::primitive_desc forward(const Layouts& images,
                                                    dnnl::prop_kind kind = dnnl::prop_kind::forward_training,
                                                    const dnnl::primitive_attr& attributes = {}) const {
    return {engine(), kind, kDirect, images.x, any_layout(weight), bias, images.y,
            stride,   gaps, before,  after,    attributes};
  }

  /// The primitive for the first layouts in which it is no reference kernel: reorders cost far less than one of those.
  template <class Describe>
  auto best(Describe describe) const {
    for (const Layouts& images : choices) {
      try {
        if (auto primitive = describe(images); !is_reference(primitive.impl_info_str())) return primitive;
      } catch (const dnnl::error& error) {
        if (error.status != dnnl_unimplemented) throw;
      }
    }
    return describe(choices[0]);
  }

  std::vector<Layouts> choices;
  Shape stride, gaps, before, after;
  Tensor weight;  ///< with an axis for the groups, if there are several
  Desc bias;
};

/// In oneDNN 3.13, this kernel gives wrong gradients for groups in NHWC whose rows are dilated.
bool is_faulty(const Convolution& convolution, const dnnl::convolution_backward_weights::primitive_desc& primitive) {
  const bool grouped = convolution.weight.shape.size() > 4;
  return grouped && convolution.gaps[0] > 0 && !is_blocked(primitive.src_desc()) &&
         std::string_view(primitive.impl_info_str()).starts_with("jit_bf16:");
}

}  // namespace

void onednn_convolution(Lowering& lowering) {
  const Node& node = lowering.node();
  const Node* norm = folded_norm(lowering.graph, lowering.group());
  const dnnl::prop_kind kind = forward_kind(lowering.graph);
  Convolution convolution(lowering, node);
  if (norm != nullptr) convolution.bias = row_major_layout(lowering.graph.input(*norm, 2));
  // The post-ops need the result's layout, so let oneDNN choose without them first.
  const auto bare = convolution.best([&](const Layouts& images) { return convolution.forward(images, kind); });
  const Layouts images{bare.src_desc(), bare.dst_desc()};

  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], images.x)}};
  const PostOps post_ops(lowering, images.y, images.y.get_dims());
  const auto primitive = convolution.forward(images, kind, post_ops.attributes());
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
  const auto primitive = c.best([&](const Layouts& images) {
    return dnnl::convolution_backward_data::primitive_desc(engine(), kDirect, images.x, any_layout(c.weight), images.y,
                                                           c.stride, c.gaps, c.before, c.after, c.forward(images),
                                                           arena_attributes());
  });
  lowering.emit(primitive, {{DNNL_ARG_DIFF_DST, lowering.read(node.inputs[0], primitive.diff_dst_desc())},
                            {DNNL_ARG_WEIGHTS, lowering.read(node.inputs[1], primitive.weights_desc())},
                            {DNNL_ARG_DIFF_SRC, lowering.write(node.outputs[0], primitive.diff_src_desc())}});
}

void onednn_convolution_weights(Lowering& lowering) {
  const Node& node = lowering.node();
  const Convolution c(lowering, lowering.graph.nodes[node.forward]);
  const auto primitive = c.best([&](const Layouts& images) {
    dnnl::convolution_backward_weights::primitive_desc found(engine(), kDirect, images.x, any_layout(c.weight), c.bias,
                                                             images.y, c.stride, c.gaps, c.before, c.after,
                                                             c.forward(images), arena_attributes());
    if (is_faulty(c, found)) throw dnnl::error(dnnl_unimplemented, "its only kernel gives wrong results");
    return found;
  });
  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], primitive.src_desc())},
                      {DNNL_ARG_DIFF_DST, lowering.read(node.inputs[1], primitive.diff_dst_desc())},
                      {DNNL_ARG_DIFF_WEIGHTS, lowering.write(node.outputs[0], primitive.diff_weights_desc())}};
  if (node.outputs.size() > 1) arguments[DNNL_ARG_DIFF_BIAS] = lowering.write(node.outputs[1], c.bias);
  lowering.emit(primitive, arguments);
}

}  // namespace tbench::cpu
