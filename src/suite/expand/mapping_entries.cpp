#include "suite/expand/mapping_entries.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "suite/limits.hpp"

namespace tbench::suite {
namespace {

/// Equal for values that are written alike.
std::string spelling_of(const Yaml& value) {
  std::string text = flow_scalar(value.text) + "(";
  for (const Yaml* item : value.items) text += spelling_of(*item);
  for (const auto& [key, inner] : value.entries) text += spelling_of(*key) + spelling_of(*inner);
  return text + ")";
}

}  // namespace

std::optional<EntryName> entry_name(std::string_view dotted) {
  const size_t dot = dotted.find('.');
  const std::string_view key = dotted.substr(0, dot);
  if (dot == dotted.npos || dot + 1 == dotted.size() || !(sweeps_entries(key) || key == "data")) return std::nullopt;
  return EntryName{key, dotted.substr(dot + 1)};
}

bool sweeps_entries(std::string_view key) { return key == "env" || key == "dims" || key == "options"; }

std::vector<const Yaml*> combinations_of(const Yaml& mapping, YamlStore& store) {
  constexpr double kMostEntriesInAll = 20.0 * kMaxCases;
  const auto is_swept = [](const Yaml::Entry& entry) { return !entry.value->items.empty(); };
  if (std::ranges::none_of(mapping.entries, is_swept)) return {&mapping};
  double count = 1;
  for (const Yaml::Entry& entry : mapping.entries) count *= std::max<size_t>(entry.value->items.size(), 1);
  if (count > kMaxCases) throw UsageError("these lists take the suite {}", kTooManyCases);
  if (count * mapping.entries.size() > kMostEntriesInAll)
    throw UsageError("these lists repeat too many entries; sweep over fewer values");

  std::vector<const Yaml*> combinations;
  for (size_t number = 0; number < count; ++number) {
    Yaml one = mapping;
    size_t rest = number;
    for (Yaml::Entry& entry : one.entries | std::views::reverse | std::views::filter(is_swept)) {
      const std::vector<const Yaml*>& items = entry.value->items;
      entry.value = items[rest % items.size()];
      rest /= items.size();
    }
    combinations.push_back(&store.add(std::move(one)));
  }
  return combinations;
}

const Yaml& with_entry(const Yaml* written, Yaml::Entry entry, YamlStore& store) {
  if (written != nullptr && !written->items.empty()) {
    Yaml list{.kind = Yaml::Kind::list, .place = written->place};
    std::set<std::string> spellings;
    for (const Yaml* item : written->items) {
      const Yaml& changed = with_entry(item, entry, store);
      if (spellings.insert(spelling_of(changed)).second) list.items.push_back(&changed);
    }
    return store.add(std::move(list));
  }
  Yaml mapping = written != nullptr && written->is_mapping() ? *written : Yaml{Yaml::Kind::mapping, entry.key->place};
  const auto same =
      std::ranges::find_if(mapping.entries, [&](auto other) { return other.key->text == entry.key->text; });
  (same != mapping.entries.end() ? *same : mapping.entries.emplace_back()) = entry;
  return store.add(std::move(mapping));
}

}  // namespace tbench::suite
