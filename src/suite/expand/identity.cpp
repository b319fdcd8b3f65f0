#include "suite/expand/identity.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "graph/op.hpp"
#include "workloads/part.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

/// FNV-1a, folded to 48 bits.
uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return (hash >> 48 ^ hash) & 0xffffffffffff;
}

/// Spells a value out in full, whatever the order of its keys, and without leaning on how a library prints JSON.
std::string canonical_text(const Json& value) {
  if (value.is_string())
    return fmt::format("{}'{}", value.get_ref<const std::string&>().size(), value.get<std::string>());
  if (!value.is_structured())
    return fmt::format("{};", value.is_number() ? value.get<double>() : double(value == true));
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    parts.push_back((value.is_object() ? canonical_text(item.key()) : "") + canonical_text(item.value()));
  }
  if (value.is_object()) std::ranges::sort(parts);
  std::string text = "(";
  for (const std::string& part : parts) text += part;
  return text + ")";
}

std::string id_value(const Json& value, const Key& key) {
  constexpr size_t kLongest = 48;
  constexpr size_t kLongestHint = 24;
  const auto is_safe = [](char c) {
    return is_word_character(c) || std::string_view(".,+-:=()*").find(c) != std::string_view::npos;
  };
  std::string text = plain_text(value, key);
  // In a mapping's text these two separate the entries, so a value that holds one could pass for two.
  const bool is_ambiguous =
      value.is_object() && std::ranges::any_of(value, [](const Json& entry) {
        return entry.is_string() && entry.get_ref<const std::string&>().find_first_of(",=") != std::string::npos;
      });
  if (text.size() <= kLongest && !is_ambiguous && std::ranges::all_of(text, is_safe)) return text;
  std::string hint;
  for (const char c : key.fields.empty() ? text : "") {
    if (hint.size() == kLongestHint) break;
    if (is_safe(c) || (!hint.empty() && !hint.ends_with('_'))) hint += is_safe(c) ? c : '_';
  }
  return fmt::format("{}~{:012x}", hint, stable_hash(canonical_text(value)));
}

/// Counts axes from the front, and drops those that then equal the default. `keys` are those of one op.
void normalise_axes(Json& keys, std::string_view op, int64_t rank) {
  const auto from_front = [&](const Json& axis) {
    return axis.is_number() && axis < 0 ? Json(axis.get<int64_t>() + rank) : axis;
  };
  const KeyTable& table = key_table(Kind::op, op);
  if (keys.contains("axis")) {
    keys["axis"] = from_front(keys["axis"]);
    if (keys["axis"] == from_front(table.find("axis")->fallback)) keys.erase("axis");
  }
  if (!keys.contains("axes") || !keys["axes"].is_array()) return;
  auto& axes = keys["axes"].get_ref<Json::array_t&>();
  std::ranges::transform(axes, axes.begin(), from_front);
  // A reduction's axes are a set, and all of them by default. Those of `permute` are required, and have an order.
  if (table.find("axes")->key->is_required()) return;
  std::sort(axes.begin(), axes.end());
  if (axes.size() == rank) keys.erase("axes");
}

/// The rank of each node's first input, or nothing if the graph is wrong, which is reported elsewhere.
std::vector<int64_t> input_ranks(const Json& graph) try {
  const Json params{{"graph", graph}, {"dtype", "f32"}, {"pass", "forward"}, {"layout", "nchw"}};
  const Graph built = build_workload(Params(params)).graph;
  std::vector<int64_t> ranks;
  for (const Node& node : built.nodes) {
    if (node.op->is_public()) ranks.push_back(built.input(node, 0).shape.size());
  }
  return ranks;
} catch (const UsageError&) {
  return {};
}

Json normalised_graph(const Setting& setting) {
  Json graph = setting.identity;
  const Json& inputs = graph["inputs"];
  Json& nodes = graph["nodes"];
  const bool has_axes =
      std::ranges::any_of(nodes, [](const Json& node) { return node.contains("axis") || node.contains("axes"); });
  const std::vector<int64_t> ranks = has_axes ? input_ranks(setting.value) : std::vector<int64_t>();
  // The order of the inputs is lost in an id, and the first node reads the first of them.
  if (inputs.size() > 1 && !nodes.front().contains("expr"))
    nodes.front().emplace("in", Json::array({inputs.begin().key()}));
  Json previous = inputs.size() == 1 ? Json(inputs.begin().key()) : Json();
  for (size_t index = 0; index < nodes.size(); ++index) {
    Json& node = nodes[index];
    // With no `in`, an expression reads its own names and not the node before.
    if (!node.contains("expr") && node.value("in", Json()) == Json::array({previous})) node.erase("in");
    previous = node.value("name", Json());
    const std::string op = setting.value["nodes"][index].value("op", "");
    if (ranks.size() == nodes.size()) normalise_axes(node, op, ranks[index]);
  }
  return graph;
}

}  // namespace

Json distinctive_keys(const ExpandedCase& expanded) {
  const KeyTable& table = *expanded.sweep->table;
  Json keys = Json::object();
  for (const Setting* setting : expanded.settings) {
    const Key& key = *setting->key;
    const KeyTable::Row& row = *table.find(key.name);
    const Setting* source = expanded.find(key.default_from);
    const bool is_default = setting->identity == (source ? derived_default(key, source->identity) : row.fallback);
    if (row.effect == Effect::measuring || is_default) continue;
    keys[key.name] = key.name == "graph" ? normalised_graph(*setting) : setting->identity;
  }
  if (table.subject == kOnnxSubject && keys.value("batch", Json()) == 1) keys.erase("batch");
  if (keys.contains("part")) {
    const std::string range = keys["part"];
    const auto [from, to] = ends_of_part(range);
    keys["part"] = from == to ? std::string(from) : fmt::format("{}..{}", from, to);
  }
  const Setting* shape = expanded.find("shape");
  if (table.kind == Kind::op && shape) normalise_axes(keys, table.subject, shape->value.size());
  return keys;
}

std::string id_of(const ExpandedCase& expanded) {
  const KeyTable& table = *expanded.sweep->table;
  const Json keys = distinctive_keys(expanded);
  std::map<std::string, std::string> values;
  for (const auto& item : keys.items()) values[item.key()] = id_value(item.value(), *table.find(item.key())->key);

  const std::string kind(kind_key(table.kind).name);
  std::string id = table.kind == Kind::op || table.kind == Kind::model ? values[kind] : kind + "=" + values[kind];
  values.erase(kind);
  for (const auto& [key, value] : values) id += fmt::format("/{}={}", key, value);
  return id;
}

}  // namespace tbench::suite
