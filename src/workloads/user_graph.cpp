// Cases of the kind `graph`.
#include <fmt/ranges.h>

#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/forward.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

/// Each node that is unlike all others costs up to 2 MB beyond its tensors, for oneDNN's descriptors.
constexpr size_t kMostGraphNodes = 4096;

using Named = std::map<std::string, TensorId>;

/// Its op, with a number if that name is or will be taken.
std::string free_name(const std::string& op, std::set<std::string>& taken, std::map<std::string, int>& uses) {
  for (;;) {
    const int use = uses[op]++;
    std::string name = use == 0 ? op : fmt::format("{}_{}", op, use);
    if (taken.insert(name).second) return name;
  }
}

std::vector<TensorId> tensors_named(const std::vector<std::string>& names, const Named& named, const char* key) {
  std::vector<TensorId> inputs;
  for (const std::string& name : names) {
    const auto found = named.find(name);
    if (found == named.end()) throw KeyError(key, "'{}' is neither an input of the graph nor an earlier node", name);
    inputs.push_back(found->second);
  }
  return inputs;
}

TensorId add_written_node(Graph& graph, const std::string& name, const Params& node, const Named& named,
                          TensorId previous) {
  std::vector<TensorId> inputs = node.has("in") ? tensors_named(node.texts("in"), named, "in") : std::vector{previous};
  if (node.has("op")) return apply(graph, name, node.text("op"), inputs, node);
  const Formula formula = parse_formula(node.text("expr"));
  if (!node.has("in")) inputs = tensors_named(formula.inputs, named, "expr");
  if (inputs.size() != formula.inputs.size()) {
    throw KeyError("in", "it names {} tensors for the expression's {}", inputs.size(), fmt::join(formula.inputs, ", "));
  }
  return apply_formula(graph, name, formula, inputs);
}

void require_every_input_read(const Graph& graph, const std::vector<std::string>& names) {
  const auto readers = graph.readers();
  for (TensorId input = 0; input < names.size(); ++input) {
    if (!readers[input].empty()) continue;
    throw KeyError("graph/inputs/" + names[input], "no node reads the input '{}'; name it in an `in`, or remove it",
                   names[input]);
  }
}

}  // namespace

TensorId add_declared_input(Graph& graph, const Params& inputs, const std::string& name) {
  if (inputs.json().at(name).is_array()) return add_input(graph, name, inputs.integers(name));
  const Params input = inputs.mapping(name);
  return add_input(graph, name, input.integers("shape"),
                   input.has("dtype") ? dtype_named(input.text("dtype")) : graph.dtype);
}

void build_user_graph(Graph& graph, const Params& params) {
  const Params inputs = params.mapping("graph").mapping("inputs");
  const std::vector<Params> nodes = params.mapping("graph").mappings("nodes");
  const std::vector<std::string> input_names = inputs.keys();
  if (input_names.empty() || nodes.empty()) throw KeyError("graph", "a graph needs at least one input and one node");
  if (nodes.size() > kMostGraphNodes) {
    throw KeyError("graph", "its {} nodes are past the limit of {}; split it into several cases", nodes.size(),
                   kMostGraphNodes);
  }

  Named named;
  for (const std::string& name : input_names) named[name] = add_declared_input(graph, inputs, name);
  std::set<std::string> taken(input_names.begin(), input_names.end());
  for (const Params& node : nodes) {
    if (node.has("name")) taken.insert(node.text("name"));
  }
  std::map<std::string, int> uses;
  TensorId previous = 0;
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Params& node = nodes[index];
    const std::string op = node.has("op") ? node.text("op") : "expr";
    const std::string name = node.has("name") ? node.text("name") : free_name(op, taken, uses);
    const std::string path = fmt::format("graph/nodes/{}/", index);
    try {
      if (named.contains(name)) throw KeyError("name", "an input or earlier node has this name; choose another");
      const TensorId first_new = graph.tensors.size();
      previous = named[name] = add_written_node(graph, name, node, named, previous);
      // A later node may share these weights. A node of the same name comes first.
      for (TensorId id = first_new; id < previous; ++id) {
        if (graph.tensors[id].is_source() && !taken.contains(graph.tensors[id].name))
          named[graph.tensors[id].name] = id;
      }
      if (graph.nodes.size() > 4 * kMostGraphNodes)
        throw UsageError("with its expressions and broadcasts written out, the graph is past the limit of {} nodes",
                         4 * kMostGraphNodes);
    } catch (const KeyError& error) {
      throw KeyError(path + error.key, "node '{}': {}", name, error.what());
    } catch (const UsageError& error) {
      throw KeyError(path + (node.has("op") ? "op" : "expr"), "node '{}': {}", name, error.what());
    }
  }
  require_every_input_read(graph, input_names);
}

}  // namespace tbench
