#include "suite/expand/short_labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "suite/values/variables.hpp"

namespace tbench::suite {
namespace {

struct Location {
  std::vector<std::string> steps;  ///< the folders and the file; none for one of the key's words
  std::string function;
};

/// `${OLD}` and `${OLD:-./old}` become `OLD`.
std::string without_references(std::string_view text) {
  std::string plain;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const std::vector<std::string> names = variables_in(text.substr(start));
    plain += std::string(text.substr(0, start)) + names.front();
    size_t end = start + 2;
    for (int depth = 1; end < text.size() && depth > 0; ++end)
      depth += text[end] == '{' ? 1 : (text[end] == '}' ? -1 : 0);
    text.remove_prefix(end);
  }
  return plain.append(text);
}

Location location_of(const Setting& setting) {
  const std::string text = without_references(setting.label);
  const bool is_program = setting.key->type == KeyType::program;
  const size_t colon = is_program ? text.size() : text.rfind(':');
  if (colon == std::string::npos) return {{}, text};
  Location location{{}, is_program ? "" : text.substr(colon + 1)};
  for (const auto& step : std::filesystem::path(text.substr(0, colon)).lexically_normal().relative_path())
    location.steps.push_back(step);
  return location;
}

std::string shortened(const Setting& setting, const std::map<const Setting*, std::string>& rivals) {
  const Location own = location_of(setting);
  if (own.steps.empty()) return own.function;

  // For each rival of the same function, the last step in which the two differ.
  std::vector<bool> tells(own.steps.size());
  tells.back() = std::ranges::count(setting.key->choices, own.function) > 0;
  for (const auto& [rival, label] : rivals) {
    const Location other = location_of(*rival);
    if (rival->key->name != setting.key->name || other.function != own.function) continue;
    const auto step = std::mismatch(own.steps.rbegin(), own.steps.rend(), other.steps.rbegin(), other.steps.rend());
    if (step.first != own.steps.rend()) tells[own.steps.rend() - step.first - 1] = true;
  }
  std::vector<std::string> kept;
  for (size_t step = 0; step < tells.size(); ++step) {
    if (tells[step]) kept.push_back(own.steps[step]);
  }
  if (own.function.empty()) return kept.empty() ? own.steps.back() : fmt::format("{}", fmt::join(kept, "/"));
  return kept.empty() ? own.function : fmt::format("{}:{}", fmt::join(kept, "/"), own.function);
}

}  // namespace

void ShortLabels::add(std::span<const Setting* const> settings) {
  for (const Setting* setting : settings) {
    const KeyType type = setting->key->type;
    if (type == KeyType::impl || type == KeyType::function || type == KeyType::program) paths_.try_emplace(setting);
  }
}

const std::string& ShortLabels::of(const Setting& setting) {
  const auto path = paths_.find(&setting);
  if (path == paths_.end()) return setting.label;
  if (path->second.empty()) path->second = shortened(setting, paths_);
  return path->second;
}

}  // namespace tbench::suite
