#include "suite/layers.hpp"

#include <algorithm>
#include <utility>

namespace tbench::suite {
namespace {

Layers stack(const Entry& entry, const Yaml* row, std::span<const Given> overrides) {
  Layers layers{(row ? row : entry.mapping)->place, *entry.defaults};
  for (const Yaml::Entry& written : entry.mapping->entries) {
    layers.givens.push_back({written, Given::kCase});
    if (written.key->text != "each") continue;
    for (const Yaml::Entry& of_row : row->entries) layers.givens.push_back({of_row, Given::kRow});
  }
  for (const Given& flag : overrides) {
    const Given* overridden = layers.winner(flag.name());
    if (overridden) {
      layers.givens[overridden - layers.givens.data()] = {flag.written, flag.precedence, overridden->precedence};
    } else {
      layers.givens.push_back(flag);
    }
  }
  return layers;
}

bool is_overridden(const Yaml& row, std::span<const Given> overrides) {
  return !row.entries.empty() && std::ranges::all_of(row.entries, [&](const Yaml::Entry& written) {
    return std::ranges::count(overrides, written.key->text, &Given::name) > 0;
  });
}

}  // namespace

const Given* Layers::winner(std::string_view key) const {
  const Given* best = nullptr;
  for (const Given& given : givens) {
    if (given.name() == key && (!best || given.precedence > best->precedence)) best = &given;
  }
  return best;
}

std::vector<Layers> layers_of(const Entry& entry, std::span<const Given> overrides, Mistakes& mistakes) {
  const Yaml* each = entry.mapping->find("each");
  if (!each) return {stack(entry, nullptr, overrides)};
  constexpr std::string_view kRemedy = "write a list of rows, as in [{m: 64, n: 32}, {m: 128, n: 16}]";
  if (each->items.empty()) mistakes.add(each->place, "each", fmt::format("there are no rows; {}", kRemedy));

  std::vector<Layers> rows;
  bool has_overridden_row = false;
  for (const Yaml* row : each->items) {
    if (!row->is_mapping()) {
      mistakes.add(row->place, "each", fmt::format("this row is {}; {}", described(*row), kRemedy));
    } else if (const Yaml* nested = row->find("each")) {
      mistakes.add(nested->place, "each", "a row cannot have rows; write them all in one list");
    } else if (!is_overridden(*row, overrides) || !std::exchange(has_overridden_row, true)) {
      rows.push_back(stack(entry, row, overrides));
      rows.back().row = rows.size();
    }
  }
  return rows;
}

}  // namespace tbench::suite
