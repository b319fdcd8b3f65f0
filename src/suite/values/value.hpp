#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "suite/values/key_lists.hpp"
#include "suite/yaml/yaml.hpp"

// From YAML to a key's normalised value.
namespace tbench::suite {

/// See Selection::stand_in.
using StandIn = std::function<std::filesystem::path(const std::filesystem::path&)>;

struct Reading {
  Mistakes& mistakes;
  /// Gives the value as it enters an id: paths and `${NAME}` as written, and a mapping without its defaults.
  bool for_id = false;
  StandIn stand_in;

  /// Whether a scalar stays the text that it is, unread.
  bool keeps_as_written(const Yaml& value) const;
};

/// One form of value. value_types.hpp lists them.
struct ValueType {
  enum Trait { plain, verbatim, sizes, paths };

  /// For the manual.
  std::string_view description;
  /// The JSON Schema of one value. Empty where it follows from the key's `choices` or `fields`.
  std::string_view schema;
  /// Throws a UsageError.
  Json (*read)(const Yaml& value, const Key& key, const Reading& reading);
  /// Tells a sweep from a list that is one value, and throws where it could be either. Null if every list is a sweep.
  bool (*is_sweep)(const Yaml& list) = nullptr;
  /// `verbatim` leaves `${NAME}` alone; `sizes` are shown as `8x64`; `paths` are relative to the suite's file.
  Trait trait = plain;
};

const ValueType& type_of(const Key& key);

/// Null for a key with no `default_value`.
Json default_of(const Key& key);

/// The values that `written` stands for: a sweep's items, or itself. Throws a UsageError.
std::vector<const Yaml*> sweep_values(const Yaml& written, const Key& key);

/// Reads one value. Gives nothing after adding what is wrong to `reading.mistakes`.
std::optional<Json> read_value(const Yaml& value, const Key& key, const Reading& reading);

/// Reads a mapping of `fields`, which cannot be swept, and fills in their defaults. Adds what is wrong to
/// `reading.mistakes`. Messages call the mapping `owner`.
Json read_fields(const Yaml& mapping, std::span<const Key> fields, std::string_view owner, const Reading& reading);

/// Adds the mistake of a key that `owner` does not take. Returns the one of `taken` that it seems to misspell.
std::optional<std::string_view> refuse_key(const Yaml::Entry& entry, std::span<const std::string_view> taken,
                                           std::string_view owner, Mistakes& mistakes);

/// A scalar's text with its variables expanded. Throws a Mistake for anything else, and for a secret.
std::string text_of(const Yaml& value);

}  // namespace tbench::suite
