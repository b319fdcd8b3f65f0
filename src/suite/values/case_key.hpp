#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/key.hpp"
#include "base/params.hpp"

namespace tbench::suite {

struct ValueType;

/// A key of a case, or of a mapping in one. The ops' and models' own keys (Key) are turned into these.
struct CaseKey {
  std::string_view name;
  const ValueType* type;
  /// As a suite would write it.
  std::string_view default_value;
  std::string_view help;
  std::vector<std::string_view> choices;
  /// The word, such as `auto` or `off`, that gives the key no value.
  std::string_view null_word;
  /// The keys of a mapping.
  std::vector<CaseKey> fields;
  /// An earlier key, whose value times `default_times` is the default.
  std::string_view default_from;
  int default_times = 1;
  bool required = false;
};

CaseKey case_key(const Key& key);
std::vector<CaseKey> case_keys(std::span<const Key> keys);
std::vector<std::string_view> names_of(std::span<const CaseKey> keys);
/// Null when there is none.
const CaseKey* find_key(std::span<const CaseKey> keys, std::string_view name);

/// The default of a key with `default_from`, given that other key's value. Null if that is no number to multiply.
Json derived_default(const CaseKey& key, const Json& other);

}  // namespace tbench::suite
