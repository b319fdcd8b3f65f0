#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "results/result_json.hpp"
#include "suite/case.hpp"

namespace tbench {

/// What `compare` and `run --baseline` share.
struct CompareFlags {
  std::optional<std::string> max_regression;
  std::vector<std::string> ignore;
};

/// The options that fill `flags`, which must outlive them.
std::vector<Option> compare_flag_options(CompareFlags& flags, std::string_view max_regression_help);

/// Both throw a UsageError.
double percentage_of_flag(std::string_view flag, const std::string& text);
CompareOptions compare_options_from(const CompareFlags& flags);

struct BaselineFlags {
  std::optional<std::string> file;
  CompareFlags compare;
};

/// The options that fill `flags`, which must outlive them.
std::vector<Option> baseline_options(BaselineFlags& flags);

/// For before anything runs; nothing without --baseline. It leaves out the cases that `filters` left out of the suite,
/// and warns on stderr if `machine` is of another kind. Throws a UsageError, also if no case is in common.
std::optional<Baseline> load_baseline(const BaselineFlags& flags, std::span<const Case> cases,
                                      std::span<const std::string> filters, const Params& machine, WithSamples samples);

}  // namespace tbench
