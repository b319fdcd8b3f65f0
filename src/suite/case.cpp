#include "suite/case.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/case_id.hpp"
#include "suite/yaml/yaml.hpp"

namespace tbench {
namespace {

/// Replaces the first `from`, and says whether there was one.
bool replace(std::string& text, std::string_view from, std::string_view to) {
  const size_t start = text.find(from);
  if (start != std::string::npos) text.replace(start, from.size(), to);
  return start != std::string::npos;
}

bool differs_in(const Case& one, std::string_view key) {
  return one.versus && std::ranges::count(one.versus->keys, key) > 0;
}

Case variant_of(const Case& original, std::string_view key, std::string_view value) {
  const std::string old_value = original.params.text(key);
  const std::string suffix = fmt::format("_{}_{}", key, value);
  const auto assignment = [&](std::string_view text) { return fmt::format("{}: {}", key, suite::flow_scalar(text)); };

  Case variant = original;
  variant.params = original.params.with(key, value);
  variant.id = id_with(original.id, key, value);
  if (!replace(variant.name, fmt::format("_{}_{}", key, old_value), suffix)) variant.name += suffix;
  if (!replace(variant.reproduce, assignment(old_value), assignment(value))) {
    variant.reproduce.insert(variant.reproduce.size() - 1, ", " + assignment(value));
  }
  if (!variant.versus) return variant;
  Versus& versus = *variant.versus;
  if (differs_in(variant, key)) {
    replace(versus.label, fmt::format("{}={}", key, old_value), fmt::format("{}={}", key, value));
  } else {
    versus.control = id_with(versus.control, key, value);
    if (!replace(versus.group, fmt::format("_{}_{}", key, old_value), suffix)) versus.group += suffix;
  }
  return variant;
}

/// A variant may equal a case that the suite spells out, and then takes the next free `#N`.
void make_ids_unique(std::span<Case> cases, const std::vector<size_t>& variants, std::set<std::string> taken,
                     std::string_view key) {
  std::map<std::string, std::string> new_ids;
  for (const size_t index : variants) {
    Case& variant = cases[index];
    std::string id = variant.id;
    int ordinal = 1;
    while (!taken.insert(id).second) id = fmt::format("{}#{}", id.substr(0, id.find('#')), ++ordinal);
    if (ordinal > 1 && differs_in(variant, key)) variant.versus->label += fmt::format(" #{}", ordinal);
    new_ids[variant.id] = id;
    variant.id = id;
  }
  for (const size_t index : variants) {
    Case& variant = cases[index];
    if (!variant.versus || differs_in(variant, key)) continue;
    const auto found = new_ids.find(variant.versus->control);
    if (found != new_ids.end()) variant.versus->control = found->second;
  }
}

}  // namespace

std::vector<Case> with_variants(std::vector<Case> cases, std::string_view key, const ValuesFor& values_for) {
  std::vector<Case> all;
  all.reserve(cases.size());
  std::vector<size_t> variants;
  std::set<std::string> unchanged_ids;
  for (Case& one : cases) {
    const std::vector<std::string> values = values_for(one);
    for (const std::string& value : values) {
      variants.push_back(all.size());
      all.push_back(variant_of(one, key, value));
    }
    if (!values.empty()) continue;
    unchanged_ids.insert(one.id);
    all.push_back(std::move(one));
  }
  make_ids_unique(all, variants, std::move(unchanged_ids), key);
  return all;
}

}  // namespace tbench
