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
  return {{.name = "q", .shape = shape("heads", "seq"), .fill = {-2, 2}},
          {.name = "k", .shape = shape("kv_heads", "kv_seq"), .fill = {-2, 2}},
          {"v", shape("kv_heads", "kv_seq")}};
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
  return like_input(graph, node);
}

void attention_gradient(GradientBuilder& g) {
  g.give_all(
      g.add("attention_backward", {g.node.inputs[0], g.node.inputs[1], g.node.inputs[2], g.node.outputs[0], g.dy}));
}

}  // namespace

std::vector<Op> attentions() {
  return {
      {.name = "attention",
       .help = "Scaled dot-product attention over q, k and v, each batch x heads x seq x head_dim",
       .shape_keys = {{"batch", KeyType::count, "1", "Sequences"},
                      {"heads", KeyType::count, "", "Query heads"},
                      {"seq", KeyType::count, "", "Queries"},
                      {"head_dim", KeyType::count, "", "Size of each head"},
                      {"kv_seq", KeyType::count, "", "Keys and values", "seq"},
                      {"kv_heads", KeyType::count, "", "Key and value heads", "heads"}},
       .keys = {{"causal", KeyType::flag, "false", "Mask the future, aligned to the last key"}},
       .activations = 3,
       .case_inputs = case_inputs,
       .outputs = attention_output,
       .flops = flops_of_products(2),
       .reference = attention_reference,
       .terms = keys_of,
       .gradient = attention_gradient},
      {.name = "attention_backward",
       .outputs = gradients_of(0, 3),
       .flops = flops_of_products(4),  // the scores that a kernel computes again are not counted
       .reference = attention_backward_reference,
       .carries_errors_of = [](size_t input) { return input == 3; },  // y
       .terms = keys_of},
  };
}

}  // namespace tbench::ops
