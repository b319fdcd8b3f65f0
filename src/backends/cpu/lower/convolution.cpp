#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/lower/post_ops.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "backends/folding.hpp"
#include "graph/geometry.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;

struct Layouts {
  Desc x, y;
};

/// The images of the ordinary convolution that a node belongs to.
struct Sides {
  TensorId x, y;
};

Sides sides_of(const Node& forward) {
  const Sides sides{forward.inputs[0], forward.outputs[0]};
  return forward.is(OpKind::convolution) ? sides : Sides{sides.y, sides.x};
}

enum class Operands { as_stored, in_f32 };

Tensor operand(const Graph& graph, TensorId id, Operands operands) {
  Tensor tensor = graph.tensors[id];
  if (operands == Operands::in_f32) tensor.dtype = DType::f32;
  return tensor;
}

/// The layouts of a convolution's images, the best first.
std::vector<Layouts> layouts_to_try(const Lowering& lowering, Sides sides, Operands operands) {
  const Graph& graph = lowering.graph;
  const Tensor x = operand(graph, sides.x, operands), y = operand(graph, sides.y, operands);
  std::vector<Layouts> all;
  if (is_lone_convolution(graph))
    all.push_back({strided_layout(x, graph.strides(sides.x)), strided_layout(y, graph.strides(sides.y))});
  // As the tiled kernels' rival it has their layout, since a race cannot see the reorders that another costs its
  // readers.
  if (lowering.has_chosen()) all.push_back({channels_last_layout(x), channels_last_layout(y)});
  // On AVX2, oneDNN would choose NHWC, where its kernels are slower than on blocks of 8 channels.
  if (simd::current_isa() == "avx2" && !is_half(x.dtype) && y.shape[1] % 8 == 0) {
    if (x.shape[1] % 8 == 0) all.push_back({blocked_layout(x, 8), blocked_layout(y, 8)});
    if (x.shape[1] < 8) all.push_back({row_major_layout(x), blocked_layout(y, 8)});
  }
  all.push_back({any_layout(x), any_layout(y)});
  all.push_back({channels_last_layout(x), channels_last_layout(y)});
  all.push_back({row_major_layout(x), row_major_layout(y)});
  return all;
}

/// The current node's convolution as oneDNN takes it.
struct Convolution {
  explicit Convolution(const Lowering& lowering, Operands operands = Operands::as_stored) {
    const Graph& graph = lowering.graph;
    const Node& node = defining_node(graph, lowering.node());
    const Window window = window_of(graph, node);
    choices = layouts_to_try(lowering, sides_of(node), operands);
    stride = window.stride;
    gaps = window.dilation;
    for (int64_t& gap : gaps) --gap;
    before = window.pad_before;
    after = window.pad_after;

    weight = operand(graph, node.inputs[1], operands);
    if (window.groups > 1) {
      weight.shape[0] /= window.groups;
      weight.shape.insert(weight.shape.begin(), window.groups);
    }
    if (node.inputs.size() > 2) bias = row_major_layout(operand(graph, node.inputs[2], operands));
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
  const bool grouped = convolution.weight.shape.size() > 2 + convolution.gaps.size();
  return grouped && std::any_of(convolution.gaps.begin(), convolution.gaps.end() - 1, std::identity()) &&
         !is_blocked(primitive.src_desc()) && std::string_view(primitive.impl_info_str()).starts_with("jit_bf16:");
}

/// oneDNN has only reference kernels for many gradients in f16. Copies in f32 are hundreds of times as fast, and its
/// other kernels for that type multiply in f32 too.
template <class Describe>
auto best_gradient(const Lowering& lowering, Describe describe) {
  const auto best_with = [&](Operands operands) {
    const Convolution convolution(lowering, operands);
    return convolution.best([&](const Layouts& images) { return describe(convolution, images); });
  };
  auto stored = best_with(Operands::as_stored);
  const bool widens =
      is_reference(stored.impl_info_str()) && lowering.graph.input(lowering.node(), 0).dtype == DType::f16;
  return widens ? best_with(Operands::in_f32) : stored;
}

/// The roles are those of the node's inputs and outputs, in their order. A tensor that the primitive takes in another
/// type is copied in each iteration.
void emit_on_node(Lowering& lowering, const dnnl::primitive_desc_base& primitive, const std::vector<int>& input_roles,
                  const std::vector<int>& output_roles) {
  const Node& node = lowering.node();
  Arguments arguments;
  const auto layout_for = [&](int role) { return primitive.query_md(dnnl::query::exec_arg_md, role); };
  const auto is_copied = [&](int role, TensorId id) {
    const Desc layout = layout_for(role);
    if (layout.get_data_type() == data_type(lowering.tensor(id).dtype)) return false;
    arguments[role] = lowering.scratch(layout.get_size()).seen_as(layout);
    return true;
  };
  for (size_t place = 0; place < input_roles.size(); ++place) {
    const auto [role, id] = std::pair(input_roles[place], node.inputs[place]);
    if (is_copied(role, id)) {
      lowering.emit_copy(lowering.read(id, lowering.layout_of(id)), arguments[role]);
    } else {
      arguments[role] = lowering.read(id, layout_for(role));
    }
  }
  std::map<int, TensorId> copied_back;
  for (size_t place = 0; place < node.outputs.size(); ++place) {
    const auto [role, id] = std::pair(output_roles[place], node.outputs[place]);
    if (is_copied(role, id)) {
      copied_back[role] = id;
    } else {
      arguments[role] = lowering.write(id, layout_for(role));
    }
  }
  lowering.emit(primitive, arguments);
  for (const auto [role, id] : copied_back)
    lowering.emit_copy(arguments[role], lowering.write(id, lowering.outer_layout(id)));
}

}  // namespace

bool is_lone_convolution(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) {
           return node.forward == kNone && node.is(OpKind::convolution, OpKind::convolution_backward_data);
         }) == 1;
}

void onednn_convolution(Lowering& lowering) {
  const Node& node = lowering.node();
  const Node* norm = folded_norm(lowering.graph, lowering.group());
  const dnnl::prop_kind kind = forward_kind(lowering.graph);
  Convolution convolution(lowering);
  if (norm != nullptr) convolution.bias = row_major_layout(lowering.graph.input(*norm, 2));
  // The post-ops need the result's layout, so let oneDNN choose without them first.
  const auto bare = convolution.best([&](const Layouts& images) { return convolution.forward(images, kind); });
  const Layouts images{bare.src_desc(), bare.dst_desc()};

  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], images.x)}};
  const PostOps post_ops(lowering, images.y, images.y.get_dims());
  const auto primitive = convolution.forward(images, kind, post_ops.attributes());
  if (norm != nullptr) {
    arguments[DNNL_ARG_WEIGHTS] = lowering.constant(convolution.weight.dtype, primitive.weights_desc(),
                                                    std::bind_front(folded_weight, node, *norm));
    arguments[DNNL_ARG_BIAS] =
        lowering.constant(DType::f32, convolution.bias, std::bind_front(folded_bias, node, *norm, DType::f32));
  } else {
    arguments[DNNL_ARG_WEIGHTS] = lowering.read(node.inputs[1], primitive.weights_desc());
    if (node.inputs.size() > 2) arguments[DNNL_ARG_BIAS] = lowering.read(node.inputs[2], convolution.bias);
  }
  post_ops.add_arguments(arguments);
  lowering.emit(primitive, arguments);
}

void onednn_convolution_data(Lowering& lowering) {
  const auto primitive = best_gradient(lowering, [](const Convolution& c, const Layouts& images) {
    return dnnl::convolution_backward_data::primitive_desc(engine(), kDirect, images.x, any_layout(c.weight), images.y,
                                                           c.stride, c.gaps, c.before, c.after, c.forward(images),
                                                           arena_attributes());
  });
  emit_on_node(lowering, primitive, {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS}, {DNNL_ARG_DIFF_SRC});
}

void onednn_convolution_weights(Lowering& lowering) {
  const auto primitive = best_gradient(lowering, [](const Convolution& c, const Layouts& images) {
    dnnl::convolution_backward_weights::primitive_desc found(engine(), kDirect, images.x, any_layout(c.weight), c.bias,
                                                             images.y, c.stride, c.gaps, c.before, c.after,
                                                             c.forward(images), arena_attributes());
    if (is_faulty(c, found)) throw dnnl::error(dnnl_unimplemented, "its only kernel gives wrong results");
    return found;
  });
  emit_on_node(lowering, primitive, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS});
}

}  // namespace tbench::cpu
