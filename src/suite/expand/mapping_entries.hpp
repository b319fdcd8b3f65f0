#pragma once

// Mappings whose keys are the user's own, such as `env`. A flag or a `versus` reaches one entry as `env.BATCH`.

#include <optional>
#include <string_view>
#include <vector>

#include "suite/yaml/yaml.hpp"

namespace tbench::suite {

struct EntryName {
  std::string_view key;
  std::string_view entry;
};

/// Nothing unless what stands before the first dot is such a key.
std::optional<EntryName> entry_name(std::string_view dotted);

/// Whether a list under an entry of `key` is a sweep.
bool sweeps_entries(std::string_view key);

/// A mapping for each combination of the lists in `mapping`, the first varying slowest; or else only itself. Throws a
/// UsageError where they are too many.
std::vector<const Yaml*> combinations_of(const Yaml& mapping, YamlStore& store);

/// `written`, which may be null or a sweep of mappings, with `entry` added or replaced. What is then alike comes once.
const Yaml& with_entry(const Yaml* written, Yaml::Entry entry, YamlStore& store);

}  // namespace tbench::suite
