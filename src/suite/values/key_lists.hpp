#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/key.hpp"
#include "base/params.hpp"

namespace tbench::suite {

/// A key that a case may leave out, whether or not it has a default.
Key optional_key(std::string_view name, KeyType type, std::string_view default_value, std::string_view help,
                 std::vector<std::string_view> choices = {}, std::string_view null_word = {});

std::vector<std::string_view> names_of(std::span<const Key> keys);
/// Null when there is none.
const Key* find_key(std::span<const Key> keys, std::string_view name);

/// The default of a key with `default_from`, given that other key's value. Null if that is no number to multiply.
Json derived_default(const Key& key, const Json& other);

}  // namespace tbench::suite
