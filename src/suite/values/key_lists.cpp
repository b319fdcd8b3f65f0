#include "suite/values/key_lists.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tbench::suite {

Key optional_key(std::string_view name, KeyType type, std::string_view default_value, std::string_view help,
                 std::vector<std::string_view> choices, std::string_view null_word) {
  return {.name = name,
          .type = type,
          .default_value = default_value,
          .help = help,
          .may_be_absent = true,
          .choices = std::move(choices),
          .null_word = null_word};
}

std::vector<std::string_view> names_of(std::span<const Key> keys) {
  std::vector<std::string_view> names;
  for (const Key& key : keys) names.push_back(key.name);
  return names;
}

const Key* find_key(std::span<const Key> keys, std::string_view name) {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

Json derived_default(const Key& key, const Json& other) {
  if (key.default_times == 1) return other;
  if (!other.is_number_integer()) return nullptr;
  // A size this large is refused when the graph is built.
  return std::min(other.get<int64_t>(), INT64_MAX / key.default_times) * key.default_times;
}

}  // namespace tbench::suite
