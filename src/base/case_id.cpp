#include "base/case_id.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

namespace tbench {
namespace {

struct IdParts {
  std::string_view head;
  std::map<std::string_view, std::string_view> values;
  std::string_view ordinal;
};

IdParts split(std::string_view id) {
  IdParts parts;
  parts.ordinal = id.substr(std::min(id.find('#'), id.size()));
  id.remove_suffix(parts.ordinal.size());
  parts.head = id.substr(0, id.find('/'));
  for (const auto piece : std::views::split(id, '/') | std::views::drop(1)) {
    const std::string_view text(piece.begin(), piece.end());
    const std::string_view key = text.substr(0, text.find('='));
    parts.values[key] = text.substr(std::min(key.size() + 1, text.size()));
  }
  return parts;
}

std::string join(const IdParts& parts) {
  std::string id(parts.head);
  for (const auto& [key, value] : parts.values) id += fmt::format("/{}={}", key, value);
  return id.append(parts.ordinal);
}

}  // namespace

std::string id_without(std::string_view id, std::span<const std::string> keys) {
  IdParts parts = split(id);
  for (const std::string& key : keys) {
    parts.values.erase(key);
    const bool head_is_a_name = parts.head.find('=') == std::string_view::npos;
    if (head_is_a_name ? key == "op" || key == "model" : parts.head.starts_with(key + "=")) parts.head = "";
  }
  return join(parts);
}

std::string id_with(std::string_view id, std::string_view key, std::string_view value) {
  IdParts parts = split(id);
  parts.values[key] = value;
  return join(parts);
}

std::vector<std::string> differing_keys(std::string_view one, std::string_view other) {
  const IdParts left = split(one), right = split(other);
  if (left.head != right.head) return {};
  std::map<std::string_view, std::string_view> unshared;
  std::ranges::set_symmetric_difference(left.values, right.values, std::inserter(unshared, unshared.end()));
  const auto keys = std::views::keys(unshared);
  return {keys.begin(), keys.end()};
}

}  // namespace tbench
