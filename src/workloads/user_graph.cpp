// Cases of the kind `graph`.
#include <map>
#include <set>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/forward.hpp"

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

std::vector<TensorId> inputs_of(const Params& node, const Named& named, TensorId previous) {
  if (!node.has("in")) return {previous};
  std::vector<TensorId> inputs;
  for (const std::string& name : node.texts("in")) {
    const auto found = named.find(name);
    if (found == named.end()) throw KeyError("in", "'{}' is no input of the graph and no earlier node", name);
    inputs.push_back(found->second);
  }
  return inputs;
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
  for (const std::string& name : input_names) named[name] = add_input(graph, name, inputs.integers(name));
  std::set<std::string> taken(input_names.begin(), input_names.end());
  for (const Params& node : nodes) {
    if (node.has("name")) taken.insert(node.text("name"));
  }
  std::map<std::string, int> uses;
  TensorId previous = 0;
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Params& node = nodes[index];
    const std::string name = node.has("name") ? node.text("name") : free_name(node.text("op"), taken, uses);
    const std::string path = fmt::format("graph/nodes/{}/", index);
    try {
      if (named.contains(name)) throw KeyError("name", "an input or earlier node has this name; choose another");
      previous = named[name] = apply(graph, name, node.text("op"), inputs_of(node, named, previous), node);
    } catch (const KeyError& error) {
      throw KeyError(path + error.key, "node '{}': {}", name, error.what());
    } catch (const UsageError& error) {
      throw KeyError(path + "op", "node '{}': {}", name, error.what());
    }
  }
  require_every_input_read(graph, input_names);
}

}  // namespace tbench
