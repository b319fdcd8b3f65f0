#include "suite/expand/controls.hpp"

#include <algorithm>
#include <array>

#include "base/case_id.hpp"
#include "suite/expand/identity.hpp"

namespace tbench::suite {
namespace {

/// Replaces each of `keys` such as `env.BATCH` by its mapping's key, and gives what else those mappings hold.
std::string other_entries(const ExpandedCase& expanded, std::vector<std::string>& keys) {
  nlohmann::json others = nlohmann::json::object();
  for (std::string& dotted : keys) {
    const std::optional<EntryName> name = entry_name(dotted);
    if (!name) continue;
    const std::string key(name->key);
    const Setting* setting = expanded.find(key);
    others.emplace(key, setting && setting->identity.is_object() ? setting->identity : Json::object());
    others[key].erase(name->entry);
    dotted = key;
  }
  return others.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// What a case has in common with its control, closest kin first: all that is written in one entry; the id within
/// one entry; the id. Each starts with `values`, which are those of `keys`.
std::array<std::string, 3> kinships(const ExpandedCase& expanded, std::vector<std::string> keys, const Json& values) {
  if (std::ranges::count(keys, "pass") > 0) keys.emplace_back("learning_rate");
  const std::string rest = other_entries(expanded, keys);
  const std::string& full_id = expanded.made.id;
  const std::string id = id_without(full_id.substr(0, full_id.find('#')), keys);
  std::string written;
  for (const Setting* setting : expanded.settings) {
    const std::string_view key = setting->key->name;
    if (key != "name" && std::ranges::count(keys, key) == 0) written += fmt::format("{}: {}\n", key, setting->yaml);
  }
  // The order of a mapping's keys must not count, and plain_text sorts them.
  const std::string head = plain_text(values, kind_key(Kind::op)) + rest;
  return {fmt::format("{}\n{}\n{}", head, expanded.entry, written), fmt::format("{}\n{} {}", head, expanded.entry, id),
          fmt::format("{}\n{}", head, id)};
}

/// `values` in the forms that they have in the case's id. Paths stay resolved: one text in two files is two paths.
Json meanings_of(Json values, const ExpandedCase& expanded) {
  const Json in_id = distinctive_keys(expanded);
  for (const auto& item : values.items()) {
    const KeyTable::Row* row = expanded.sweep->table->find(item.key());
    if (!row || row->effect == Effect::measuring || type_of(*row->key).trait == ValueType::paths) continue;
    item.value() = in_id.value(item.key(), Json());
  }
  return values;
}

/// The case with the values of its `versus` in place of its own.
ExpandedCase wanted_control(const ExpandedCase& expanded) {
  ExpandedCase wanted{expanded.sweep, expanded.entry, expanded.sweep->versus};
  std::erase_if(wanted.settings, [](const Setting* setting) { return !setting->entry.empty(); });
  for (const Setting* setting : expanded.settings) {
    if (!wanted.find(setting->key->name)) wanted.settings.push_back(setting);
  }
  return wanted;
}

}  // namespace

std::vector<std::string> versus_keys(const ExpandedCase& expanded) {
  std::vector<std::string> keys;
  keys.reserve(expanded.sweep->versus.size());
  for (const Setting* setting : expanded.sweep->versus) keys.push_back(setting->name());
  return keys;
}

ExpandedCase* ControlIndex::control_of(const ExpandedCase& expanded) {
  const std::vector<std::string> keys = versus_keys(expanded);
  Json values = expanded.made.params.json()["versus"];
  for (const Match match : {Match::value, Match::meaning}) {
    if (match == Match::meaning) values = meanings_of(values, wanted_control(expanded));
    const Index& index = index_for(keys, match);
    for (const std::string& kinship : kinships(expanded, keys, values)) {
      if (const auto found = index.find(kinship); found != index.end()) return found->second;
    }
  }
  return nullptr;
}

const ControlIndex::Index& ControlIndex::index_for(const std::vector<std::string>& keys, Match match) {
  const auto [found, is_new] = indices_.try_emplace({keys, match});
  for (ExpandedCase& expanded : is_new ? cases_ : std::span<ExpandedCase>()) {
    Json values = Json::object();
    for (const std::string& key : keys) values[key] = expanded.value_of(key);
    if (match == Match::meaning) values = meanings_of(values, expanded);
    for (std::string& kinship : kinships(expanded, keys, values))
      found->second.try_emplace(std::move(kinship), &expanded);
  }
  return found->second;
}

}  // namespace tbench::suite
