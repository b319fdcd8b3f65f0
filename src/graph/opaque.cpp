#include "graph/opaque.hpp"

#include "base/json.hpp"
#include "graph/op.hpp"

namespace tbench {

void add_opaque_node(Graph& graph, std::string name, const OpaqueWork& work) {
  static const Op op{.name = "opaque", .kind = OpKind::opaque, .flops = [](const Graph& own, const Node& /*node*/) {
                       return opaque_work(own).flops.value_or(0);
                     }};
  graph.nodes.push_back({.name = std::move(name), .op = &op, .params = Params(Json(work)), .inputs = graph.sources()});
}

bool is_opaque(const Graph& graph) { return graph.nodes.size() == 1 && graph.nodes[0].is(OpKind::opaque); }

OpaqueWork opaque_work(const Graph& graph) { return json_as<OpaqueWork>(graph.nodes.at(0).params.json()); }

}  // namespace tbench
