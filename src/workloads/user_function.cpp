// Cases of the kind `function`.
#include "base/error.hpp"
#include "base/user_code.hpp"
#include "graph/opaque.hpp"
#include "workloads/forward.hpp"

namespace tbench {

void build_function(Graph& graph, const Params& params) {
  if (graph.pass == Pass::train)
    throw KeyError("pass", "a function has no weights to train; time `forward` and `backward` apart");
  const Params inputs = params.has("inputs") ? params.mapping("inputs") : Params();
  for (const std::string& name : inputs.keys()) add_declared_input(graph, inputs, name);
  add_opaque_node(graph, function_in(params, "function")->name);
}

}  // namespace tbench
