#pragma once

#include <filesystem>

#include "suite/yaml/yaml.hpp"

namespace tbench::suite {

/// The mapping that a suite file holds, with its top-level keys checked. Throws a UsageError for a file that is no
/// suite.
const Yaml& read_document(const std::filesystem::path& path, const Source& source, YamlStore& store,
                          Mistakes& mistakes);

}  // namespace tbench::suite
