#pragma once

// Which way a command's `metric` is better.

#include <optional>
#include <string_view>

#include "results/result.hpp"

namespace tbench {

/// Of a case with these `params` and a `metric`; nothing where neither its `better` nor its unit tells.
std::optional<Better> better_of_metric(const Params& params);

/// A file may hold `higher` where the suite said nothing. This takes the direction from the unit then.
void reread_direction(Result& stored);

/// Throws a UsageError that says what `gate` lacks in the case of this name.
[[noreturn]] void refuse_unknown_direction(std::string_view gate, std::string_view name);

}  // namespace tbench
