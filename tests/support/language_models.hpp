#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace tbench::test {

/// A tiny decoder of two layers, with `more` merged into its config.json. Gives its folder.
std::filesystem::path write_tiny_config(const ScratchFolder& folder, const std::string& name,
                                        const std::string& more = "{}");

/// The keys of cases that between them have every family's nodes, each phase, and each type of weights and caches.
std::vector<std::string> language_cases(const ScratchFolder& folder);

/// Of `linear` with each kind of `weights`, at sizes that leave parts of tiles and panels.
std::vector<std::string> packed_linear_cases();

/// Products and convolutions that can have `dtype: i8` or `f8`.
std::vector<std::string> eight_bit_cases();

}  // namespace tbench::test
