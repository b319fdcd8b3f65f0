// A decoder's cache of keys or values, which is batch x heads x capacity x head_dim. The key `filled` of both ops is
// the share of the capacity that is in use, on average over the decoding loop.
#include "graph/geometry.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {

std::vector<Op> caches() {
  return {{.name = "cache_write",
           .kind = OpKind::cache_write,
           .activations = 3,
           .takes_integers = [](size_t input) { return input == 2; },
           .outputs = like_input,
           .flops = per_input_element(0),
           .reference = cache_write_reference},
          {.name = "cached_attention",
           .kind = OpKind::cached_attention,
           .multiplies = true,
           .rounds_only_outputs = true,
           .takes_integers = [](size_t input) { return input == 3; },
           .outputs = like_input,
           .flops =
               [](const Graph& graph, const Node& node) {
                 const double keys = attention_of(graph, node).kv_seq * node.params.number("filled");
                 return 4 * keys * graph.input(node, 0).elements();
               },
           .reference = attention_reference,
           .terms = [](const Graph& graph, const Node& node) { return attention_of(graph, node).kv_seq; }}};
}

}  // namespace tbench::ops
