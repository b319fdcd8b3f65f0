#include "suite/case.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/case_id.hpp"
#include "suite/yaml.hpp"

namespace tbench {
namespace {

/// Replaces the first `from`, and says whether there was one.
bool replace(std::string& text, std::string_view from, std::string_view to) {
  const size_t start = text.find(from);
  if (start != std::string::npos) text.replace(start, from.size(), to);
  return start != std::string::npos;
}

}  // namespace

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
  if (std::ranges::count(versus.keys, key) > 0) {
    replace(versus.label, fmt::format("{}={}", key, old_value), fmt::format("{}={}", key, value));
  } else {
    versus.baseline = id_with(versus.baseline, key, value);
    if (!replace(versus.group, fmt::format("_{}_{}", key, old_value), suffix)) versus.group += suffix;
  }
  return variant;
}

}  // namespace tbench
