#pragma once

// What tbench has learnt about this kind of machine, kept in the user's cache folder. It only saves time: a note that
// is absent, damaged or unwritable means learning again. Of concurrent runs the last to write wins.

#include <string_view>

#include "base/json_fields.hpp"

namespace tbench {

/// Null if there is none.
Json read_note_json(std::string_view name);
void write_note(std::string_view name, const Json& note);

/// A struct with `fields`, at its defaults if there is no good note.
template <class T>
T read_note(std::string_view name) {
  try {
    return json_as<T>(read_note_json(name));
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace tbench
