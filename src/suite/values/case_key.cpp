#include "suite/values/case_key.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "suite/values/value_types.hpp"

namespace tbench::suite {
namespace {

const ValueType& type_of(KeyType type) {
  switch (type) {
      // clang-format off
    case KeyType::flag: return kFlag;
    case KeyType::count: return kCount;
    case KeyType::whole: return kWhole;
    case KeyType::integer: return kInteger;
    case KeyType::number: return kPositive;
    case KeyType::text: return kText;
    case KeyType::choice: return kChoice;
    case KeyType::shape: return kShape;
    case KeyType::sizes: return kSizes;
    case KeyType::pair: return kPair;
    case KeyType::padding: return kPadding;
    case KeyType::axes: return kAxes;
      // clang-format on
  }
  throw Error("a key has an unknown type");
}

}  // namespace

CaseKey case_key(const Key& key) {
  return {.name = key.name,
          .type = &type_of(key.type),
          .default_value = key.default_value,
          .help = key.help,
          .choices = key.choices,
          .default_from = key.default_from,
          .default_times = key.default_times,
          .required = key.default_value.empty() && key.default_from.empty() && !key.may_be_absent};
}

std::vector<CaseKey> case_keys(std::span<const Key> keys) {
  std::vector<CaseKey> converted;
  for (const Key& key : keys) converted.push_back(case_key(key));
  return converted;
}

std::vector<std::string_view> names_of(std::span<const CaseKey> keys) {
  std::vector<std::string_view> names;
  for (const CaseKey& key : keys) names.push_back(key.name);
  return names;
}

const CaseKey* find_key(std::span<const CaseKey> keys, std::string_view name) {
  const auto found = std::ranges::find(keys, name, &CaseKey::name);
  return found == keys.end() ? nullptr : &*found;
}

Json derived_default(const CaseKey& key, const Json& other) {
  if (key.default_times == 1) return other;
  if (!other.is_number_integer()) return nullptr;
  // A size this large is refused when the graph is built.
  return std::min(other.get<int64_t>(), INT64_MAX / key.default_times) * key.default_times;
}

}  // namespace tbench::suite
