#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "results/comparison.hpp"

namespace tbench {

/// What `compare` and `run --baseline` share.
struct CompareFlags {
  std::optional<std::string> max_regression;
  std::vector<std::string> ignore;
};

/// The options that fill `flags`, which must outlive them.
std::vector<Option> compare_flag_options(CompareFlags& flags, std::string_view max_regression_help);

/// Throws a UsageError.
CompareOptions compare_options_from(const CompareFlags& flags);

/// Results that hold measurements. Throws a UsageError for a plan.
Results load_measured(const std::string& path, bool with_samples);

Command compare_command();

}  // namespace tbench
