#include "base/bound.hpp"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace tbench {

Json normalised(const Bound& bound) {
  return bound.unit.empty() ? Json(bound.value) : Json(fmt::format("{} {}", bound.value, bound.unit));
}

Bound bound_in(const Params& limit, std::string_view side) {
  if (!limit.is_text(side)) return {limit.number(side)};
  const std::string text = limit.text(side);
  Bound bound;
  bound.unit = trimmed(std::from_chars(text.data(), text.data() + text.size(), bound.value).ptr);
  return bound;
}

}  // namespace tbench
