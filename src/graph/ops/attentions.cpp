#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

int64_t keys_of(const Graph& graph, const Node& node) { return attention_of(graph, node).kv_seq; }

Tensors case_inputs(const Params& params) {
  const auto shape = [&](const char* heads, const char* seq) {
    return Shape{params.integer("batch"), params.integer(heads), params.integer(seq), params.integer("head_dim")};
  };
  // Scores of this size make the softmax far from uniform, so that a check sees a wrong scale or mask.
  Tensors inputs{{.name = "q", .shape = shape("heads", "seq"), .fill = {-2, 2}},
                 {.name = "k", .shape = shape("kv_heads", "kv_seq"), .fill = {-2, 2}},
                 {"v", shape("kv_heads", "kv_seq")}};
  if (!params.has("mask")) {
    if (params.has("mask_shape")) throw KeyError("mask_shape", "there is no mask; add `mask: bool` or `mask: bias`");
    return inputs;
  }
  const Shape mask =
      params.has("mask_shape") ? params.integers("mask_shape") : Shape{params.integer("seq"), params.integer("kv_seq")};
  inputs.push_back({"mask", mask, params.text("mask") == "bool" ? DType::boolean : DType::f32});
  return inputs;
}

/// The cost of `products` matrix products over the unmasked scores.
auto flops_of_products(double products) {
  return [=](const Graph& graph, const Node& node) {
    const Attention sizes = attention_of(graph, node);
    const double scores = (sizes.visible_keys(0) + sizes.kv_seq) / 2.0 * sizes.seq;
    return products * 2 * scores * sizes.head_dim * sizes.batch * sizes.heads;
  };
}

Tensors attention_output(const Graph& graph, const Node& node) {
  attention_of(graph, node);  // refuses inputs that don't fit
  require_one_dtype(graph, node, 3);
  return like_input(graph, node);
}

/// A mask's gradient is first taken for every score, in f32.
Tensors attention_gradients(const Graph& graph, const Node& node) {
  Tensors gradients = gradients_of(0, 3)(graph, node);
  const Attention sizes = attention_of(graph, node);
  if (node.params.flag("of_mask")) gradients.push_back({"3", {sizes.batch, sizes.heads, sizes.seq, sizes.kv_seq}});
  return gradients;
}

void attention_gradient(GradientBuilder& g) {
  std::vector<TensorId> inputs = g.node.inputs;
  inputs.insert(inputs.begin() + 3, {g.node.outputs[0], g.dy});
  const TensorId first = g.add("attention_backward", inputs, Params(Json{{"of_mask", g.wants(3)}}));
  const std::vector<TensorId> gradients = g.graph.nodes[g.graph.tensors[first].producer].outputs;
  for (const size_t input : {0, 1, 2}) g.give(input, gradients[input]);
  if (!g.wants(3)) return;
  const Tensor mask = g.graph.input(g.node, 3);
  const TensorId sum = g.summed_to(gradients[3], mask.shape);
  g.give(3, is_stored_as_float(mask.dtype) ? sum : g.add(program_of(Function::copy), {sum}, 3));
  mark_scaffolding(g.graph, g.graph.tensors[first].producer + 1);
}

}  // namespace

std::vector<Op> attentions() {
  return {
      {.name = "attention",
       .kind = OpKind::attention,
       .help = "Scaled dot-product attention over q, k and v, each batch x heads x seq x head_dim",
       .shape_keys = {{"batch", KeyType::count, "1", "Sequences"},
                      {"heads", KeyType::count, "", "Query heads"},
                      {"seq", KeyType::count, "", "Queries"},
                      {"head_dim", KeyType::count, "", "Size of each head"},
                      {"kv_seq", KeyType::count, "", "Keys and values", "seq"},
                      {"kv_heads", KeyType::count, "", "Key and value heads", "heads"},
                      {.name = "mask",
                       .type = KeyType::choice,
                       .help = "A fourth input: bool hides keys where it is false, and bias is added to the scores",
                       .may_be_absent = true,
                       .choices = {"bool", "bias"}},
                      optional_key("mask_shape", KeyType::shape,
                                   "It broadcasts to batch x heads x seq x kv_seq; seq x kv_seq by default")},
       .keys = {{"causal", KeyType::flag, "false", "Mask the future, aligned to the last key"},
                optional_key("scale", KeyType::number, "The scores' factor; 1 / sqrt(head_dim) by default")},
       .activations = 3,
       .optional_activations = 1,
       .multiplies = true,
       .takes_integers = [](size_t input) { return input == 3; },
       .case_inputs = case_inputs,
       .outputs = attention_output,
       .flops = flops_of_products(2),
       .reference = attention_reference,
       .terms = keys_of,
       .gradient = attention_gradient},
      {.name = "attention_backward",
       .kind = OpKind::attention_backward,
       .is_gradient = true,
       .multiplies = true,
       .takes_integers = [](size_t input) { return input == 5; },
       .outputs = attention_gradients,
       .flops = flops_of_products(4),  // the scores that a kernel computes again are not counted
       .reference = attention_backward_reference,
       .carries_errors_of = [](size_t input) { return input == 3; },  // y
       .terms = keys_of},
  };
}

}  // namespace tbench::ops
