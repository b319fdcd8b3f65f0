#pragma once

// CI systems and dashboards file each result under its name, and keep only one of those that share it.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// How a format writes a case's title.
using Spelling = std::function<std::string(const Result& result, const std::string& name)>;

/// A name for each case, no two alike. Those that would share one get their ids in it, so that each keeps its name
/// when the suite is put in another order. `spell` is by default the name with the host.
std::vector<std::string> distinct_names(std::span<const Result* const> cases, const Spelling& spell = {});
std::vector<std::string> distinct_names(const Results& results, const Spelling& spell = {});

}  // namespace tbench
