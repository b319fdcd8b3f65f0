#include "suite/keys/key_table.hpp"

#include <algorithm>
#include <set>

#include "graph/op.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench::suite {
namespace {

bool takes(Kind kind, AppliesTo applies_to) {
  if (applies_to == AppliesTo::networks) return kind == Kind::graph || kind == Kind::model;
  if (applies_to == AppliesTo::functions) return kind == Kind::function;
  return applies_to == AppliesTo::all || (applies_to == AppliesTo::commands) == (kind == Kind::command);
}

std::vector<KeyTable> make_tables() {
  std::vector<KeyTable> tables;
  for (const std::string_view name : kind_key(Kind::op).choices) {
    KeyTable& table = tables.emplace_back(Kind::op, name, find_op(name)->shape_keys);
    std::ranges::copy(find_op(name)->keys, std::back_inserter(table.own_keys));
  }
  for (const Model& model : all_models()) tables.emplace_back(Kind::model, model.name, model.keys);
  tables.emplace_back(Kind::model, kOnnxSubject, onnx_model_keys());
  tables.emplace_back(Kind::model, kLanguageSubject, language_model_keys());
  tables.emplace_back(Kind::expr, "expr",
                      std::vector<Key>{{.name = "shape",
                                        .type = KeyType::shape,
                                        .help = "The shape of every input that `inputs` does not name",
                                        .may_be_absent = true},
                                       {.name = "inputs",
                                        .type = KeyType::inputs,
                                        .help = "Shapes and dtypes of single inputs; they broadcast together",
                                        .may_be_absent = true,
                                        .only_own = true}});
  tables.emplace_back(Kind::graph, "graph");
  tables.emplace_back(
      Kind::function, "function",
      std::vector<Key>{{.name = "inputs",
                        .type = KeyType::inputs,
                        .help = "Its positional arguments, in order: each one's shape, and perhaps dtype",
                        .may_be_absent = true,
                        .only_own = true}});
  tables.emplace_back(Kind::command, "command");

  for (KeyTable& table : tables) {
    table.rows.push_back({&kind_key(table.kind), Effect::graph, nullptr});
    for (const Key& key : table.own_keys) table.rows.push_back({&key, Effect::graph, default_of(key)});
  }
  for (const auto& [applies_to, effect, key] : run_keys()) {
    const Json fallback = default_of(key);
    for (KeyTable& table : tables) {
      if (takes(table.kind, applies_to)) table.rows.push_back({&key, effect, fallback});
    }
  }
  return tables;
}

}  // namespace

const KeyTable::Row* KeyTable::find(std::string_view name) const {
  const auto found = std::ranges::find_if(rows, [&](const Row& row) { return row.key->name == name; });
  return found == rows.end() ? nullptr : &*found;
}

std::vector<std::string_view> KeyTable::names() const {
  std::vector<std::string_view> all;
  all.reserve(rows.size());
  for (const Row& row : rows) all.push_back(row.key->name);
  return all;
}

std::span<const KeyTable> key_tables() {
  static const std::vector<KeyTable> tables = make_tables();
  return tables;
}

const KeyTable& key_table(Kind kind, std::string_view name) {
  if (kind == Kind::model && find_model(name) == nullptr) name = is_onnx_path(name) ? kOnnxSubject : kLanguageSubject;
  const bool is_named = kind == Kind::op || kind == Kind::model;
  for (const KeyTable& table : key_tables()) {
    if (table.kind == kind && (!is_named || table.subject == name)) return table;
  }
  throw Error("there is no {} named {}", kind_key(kind).name, name);
}

std::span<const std::string_view> all_key_names() {
  static const auto names = [] {
    std::set<std::string_view> distinct;
    for (const KeyTable& table : key_tables()) {
      for (const KeyTable::Row& row : table.rows) distinct.insert(row.key->name);
    }
    return std::vector(distinct.begin(), distinct.end());
  }();
  return names;
}

bool is_case_key(std::string_view name) { return std::ranges::binary_search(all_key_names(), name); }

}  // namespace tbench::suite
