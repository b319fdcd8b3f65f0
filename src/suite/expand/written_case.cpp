#include "suite/expand/written_case.hpp"

#include <algorithm>
#include <utility>

#include "suite/expand/mapping_entries.hpp"

namespace tbench::suite {
namespace {

void set_entry(WrittenCase& written_case, const WrittenKey& flag, EntryName name, YamlStore& store) {
  const Place place = flag.written.key->place;
  if (!written_case.winner(name.key))
    written_case.keys.push_back({{&store.scalar(std::string(name.key), place)}, flag.precedence});
  const Yaml*& value = written_case.keys[written_case.winner(name.key) - written_case.keys.data()].written.value;
  value = &with_entry(value, {&store.scalar(std::string(name.entry), place), flag.written.value}, store);
}

WrittenCase stack(const Entry& entry, const Yaml* row, std::span<const WrittenKey> overrides, YamlStore& store) {
  WrittenCase written_case{(row ? row : entry.mapping)->place, *entry.defaults};
  for (const Yaml::Entry& written : entry.mapping->entries) {
    written_case.keys.push_back({written, WrittenKey::kCase});
    if (written.key->text != "each") continue;
    for (const Yaml::Entry& of_row : row->entries) written_case.keys.push_back({of_row, WrittenKey::kRow});
  }
  for (const WrittenKey& flag : overrides) {
    const WrittenKey* overridden = written_case.winner(flag.name());
    if (overridden) {
      written_case.keys[overridden - written_case.keys.data()] = {flag.written, flag.precedence,
                                                                  overridden->precedence};
    } else {
      written_case.keys.push_back(flag);
    }
  }
  for (const WrittenKey& flag : overrides) {
    if (const auto name = entry_name(flag.name())) set_entry(written_case, flag, *name, store);
  }
  return written_case;
}

bool is_overridden(const Yaml& row, std::span<const WrittenKey> overrides) {
  return !row.entries.empty() && std::ranges::all_of(row.entries, [&](const Yaml::Entry& written) {
    return std::ranges::count(overrides, written.key->text, &WrittenKey::name) > 0;
  });
}

}  // namespace

const WrittenKey* WrittenCase::winner(std::string_view key) const {
  const WrittenKey* best = nullptr;
  for (const WrittenKey& written_key : keys) {
    if (written_key.name() == key && (!best || written_key.precedence > best->precedence)) best = &written_key;
  }
  return best;
}

std::vector<WrittenCase> written_cases_of(const Entry& entry, std::span<const WrittenKey> overrides, YamlStore& store,
                                          Mistakes& mistakes) {
  const Yaml* each = entry.mapping->find("each");
  if (!each) return {stack(entry, nullptr, overrides, store)};
  constexpr std::string_view kRemedy = "write a list of rows, as in [{m: 64, n: 32}, {m: 128, n: 16}]";
  if (each->items.empty()) mistakes.add(each->place, "each", fmt::format("there are no rows; {}", kRemedy));

  std::vector<WrittenCase> rows;
  bool has_overridden_row = false;
  for (const Yaml* row : each->items) {
    if (!row->is_mapping()) {
      mistakes.add(row->place, "each", fmt::format("this row is {}; {}", described(*row), kRemedy));
    } else if (const Yaml* nested = row->find("each")) {
      mistakes.add(nested->place, "each", "a row cannot have rows; write them all in one list");
    } else if (!is_overridden(*row, overrides) || !std::exchange(has_overridden_row, true)) {
      rows.push_back(stack(entry, row, overrides, store));
      rows.back().row = rows.size();
    }
  }
  return rows;
}

}  // namespace tbench::suite
