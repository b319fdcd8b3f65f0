#include "suite/baselines.hpp"

#include <algorithm>
#include <array>

#include "base/case_id.hpp"
#include "suite/identity.hpp"

namespace tbench::suite {
namespace {

/// What a draft has in common with its baseline, closest kin first: all that is written in one entry; the id within
/// one entry; the id. Each starts with `values`, which are those of `keys`.
std::array<std::string, 3> kinships(const Draft& draft, std::vector<std::string> keys, const Json& values) {
  if (std::ranges::count(keys, "pass") > 0) keys.emplace_back("learning_rate");
  const std::string& full_id = draft.made.id;
  const std::string id = id_without(full_id.substr(0, full_id.find('#')), keys);
  std::string written;
  for (const Setting* setting : draft.settings) {
    const std::string_view key = setting->key->name;
    if (key != "name" && std::ranges::count(keys, key) == 0) written += fmt::format("{}: {}\n", key, setting->yaml);
  }
  // The order of a mapping's keys must not count, and plain_text sorts them.
  const std::string head = plain_text(values, kind_key(Kind::op));
  return {fmt::format("{}\n{}\n{}", head, draft.entry, written), fmt::format("{}\n{} {}", head, draft.entry, id),
          fmt::format("{}\n{}", head, id)};
}

/// `values` in the forms that they have in the draft's id. Paths stay resolved: one text in two files is two paths.
Json meanings_of(Json values, const Draft& draft) {
  const Json in_id = distinctive_keys(draft);
  for (const auto& item : values.items()) {
    const KeyTable::Row* row = draft.grid->table->find(item.key());
    if (!row || row->effect == Effect::measuring || row->key->type->trait == ValueType::paths) continue;
    item.value() = in_id.value(item.key(), Json());
  }
  return values;
}

/// The draft with the values of its `versus` in place of its own.
Draft wanted_baseline(const Draft& draft) {
  Draft wanted{draft.grid, draft.entry, draft.grid->versus};
  for (const Setting* setting : draft.settings) {
    if (!wanted.find(setting->key->name)) wanted.settings.push_back(setting);
  }
  return wanted;
}

}  // namespace

std::vector<std::string> versus_keys(const Draft& draft) {
  std::vector<std::string> keys;
  keys.reserve(draft.grid->versus.size());
  for (const Setting* setting : draft.grid->versus) keys.emplace_back(setting->key->name);
  return keys;
}

Draft* BaselineIndex::baseline_of(const Draft& draft) {
  const std::vector<std::string> keys = versus_keys(draft);
  Json values = draft.made.params.json()["versus"];
  for (const Match match : {Match::value, Match::meaning}) {
    if (match == Match::meaning) values = meanings_of(values, wanted_baseline(draft));
    const Index& index = index_for(keys, match);
    for (const std::string& kinship : kinships(draft, keys, values)) {
      if (const auto found = index.find(kinship); found != index.end()) return found->second;
    }
  }
  return nullptr;
}

const BaselineIndex::Index& BaselineIndex::index_for(const std::vector<std::string>& keys, Match match) {
  const auto [found, is_new] = indices_.try_emplace({keys, match});
  for (Draft& draft : is_new ? drafts_ : std::span<Draft>()) {
    Json values = Json::object();
    for (const std::string& key : keys) values[key] = draft.value_of(key);
    if (match == Match::meaning) values = meanings_of(values, draft);
    for (std::string& kinship : kinships(draft, keys, values)) found->second.try_emplace(std::move(kinship), &draft);
  }
  return found->second;
}

}  // namespace tbench::suite
