#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tbench::suite {

/// The names of the suites that come with tbench, sorted: those in `share/tbench/suites` beside the program's `bin`,
/// or in `configs` of the checkout that it was built in.
std::vector<std::string> shipped_suites();

/// What one of them is for: the first clause of the comment that opens its file.
std::string shipped_summary(const std::string& name);

/// The file that a SUITE argument names: a path, or else a shipped suite. Throws a UsageError if it is neither.
std::filesystem::path suite_file(const std::string& argument);

}  // namespace tbench::suite
