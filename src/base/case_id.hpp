#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tbench {

// A case's id reads `matmul/dtype=bf16/k=64/m=64/n=64`: a head, and then each key that is not at its default,
// sorted. The head is the op or the model, or else `expr=...`, `graph=...` or `command=...`. A value never holds `/` or
// `#`: a long or odd one is cut short and ends in a hash. A second case with the same id ends in `#2`.

/// The id with `keys` at their defaults, which matches cases across those keys. The head's key empties it.
std::string id_without(std::string_view id, std::span<const std::string> keys);

/// The id with `key` set to `value`, which must be fit for an id.
std::string id_with(std::string_view id, std::string_view key, std::string_view value);

/// The keys without which the two ids would be the same, sorted. None if their heads differ.
std::vector<std::string> differing_keys(std::string_view one, std::string_view other);

}  // namespace tbench
