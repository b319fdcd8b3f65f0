#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/forward.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

TensorId add_linear(Graph& graph, const std::string& name, TensorId x, int64_t features) {
  return apply(graph, name, "linear", {x}, Params(Json{{"features", features}, {"bias", false}}));
}

TensorId add_norm(Graph& graph, const std::string& name, TensorId x) {
  return apply(graph, name, "rmsnorm", {x}, Params(Json{{"epsilon", 1e-5}}));
}

TensorId add_reshape(Graph& graph, const std::string& name, TensorId x, const Shape& to) {
  return apply(graph, name, "reshape", {x}, Params(Json{{"to", to}}));
}

TensorId swap_heads_and_seq(Graph& graph, const std::string& name, TensorId x) {
  return apply(graph, name, "permute", {x}, Params(Json{{"axes", {0, 2, 1, 3}}}));
}

TensorId add_attention(Graph& graph, const Params& params, TensorId x) {
  const Shape shape = graph.tensors[x].shape;
  const int64_t heads = params.integer("heads");
  const int64_t kv_heads = params.integer("kv_heads");
  const int64_t past = params.integer("kv_seq") - shape[1];
  if (shape[2] % heads != 0) throw KeyError("heads", "{} heads do not divide hidden ({})", heads, shape[2]);
  if (heads % kv_heads != 0) throw KeyError("kv_heads", "{} kv_heads do not divide {} heads", kv_heads, heads);
  if (past < 0) throw KeyError("kv_seq", "kv_seq counts the new tokens too, so it must be at least seq ({})", shape[1]);
  const int64_t head_dim = shape[2] / heads;

  const TensorId normalised = add_norm(graph, "attention.norm", x);
  std::vector<TensorId> projections;
  for (const std::string letter : {"q", "k", "v"}) {
    const std::string name = "attention." + letter;
    const int64_t count = letter == "q" ? heads : kv_heads;
    TensorId projected = add_linear(graph, name + ".linear", normalised, count * head_dim);
    projected = add_reshape(graph, name + ".split", projected, {shape[0], shape[1], count, head_dim});
    projected = swap_heads_and_seq(graph, name + ".permute", projected);
    if (letter != "q" && past > 0) {
      const TensorId earlier = add_input(graph, "past_" + letter, {shape[0], count, past, head_dim});
      projected = apply(graph, name + ".concat", "concat", {earlier, projected}, Params(Json{{"axis", 2}}));
    }
    projections.push_back(projected);
  }
  TensorId y = apply(graph, "attention.core", "attention", projections, Params(Json{{"causal", true}}));
  y = add_reshape(graph, "attention.out.merge", swap_heads_and_seq(graph, "attention.out.permute", y), shape);
  return apply(graph, "attention.add", "add", {add_linear(graph, "attention.out.linear", y, shape[2]), x});
}

TensorId add_feed_forward(Graph& graph, const Params& params, TensorId x) {
  const TensorId normalised = add_norm(graph, "ffn.norm", x);
  const TensorId gate =
      apply(graph, "ffn.silu", "silu", {add_linear(graph, "ffn.gate", normalised, params.integer("ffn"))});
  const TensorId up = add_linear(graph, "ffn.up", normalised, params.integer("ffn"));
  const TensorId gated = apply(graph, "ffn.mul", "mul", {gate, up});
  return apply(graph, "ffn.add", "add", {add_linear(graph, "ffn.down", gated, params.integer("hidden")), x});
}

}  // namespace

void build_transformer_block(Graph& graph, const Params& params) {
  const TensorId x = add_input(graph, "x", {params.integer("batch"), params.integer("seq"), params.integer("hidden")});
  add_feed_forward(graph, params, add_attention(graph, params, x));
}

}  // namespace tbench
