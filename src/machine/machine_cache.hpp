#pragma once

// What tbench has learnt about this kind of machine, kept in the user's cache folder. It only saves time: an entry that
// is absent, damaged or unwritable means learning again. Of concurrent runs the last to write wins.

#include <string_view>

#include "base/json.hpp"

namespace tbench {

/// Null if there is none.
Json read_cached_json(std::string_view name);
void write_cached(std::string_view name, const Json& entry);

/// A struct with `fields`, at its defaults if there is no good entry.
template <class T>
T read_cached(std::string_view name) {
  try {
    return json_as<T>(read_cached_json(name));
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace tbench
