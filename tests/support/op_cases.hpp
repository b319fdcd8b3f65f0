#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"

namespace tbench::test {

/// Small, awkward cases of every op that has a gradient, and graphs that fuse, as JSON objects for `case_params`.
std::vector<std::string> op_cases();
/// Cases whose results are integers or booleans, and so have no gradient.
std::vector<std::string> exact_cases();
bool has_gradient(std::string_view keys);

/// A case's normalised keys: `defaults` for a forward f32 case, then `keys`, then `more`.
Params case_params(std::string_view keys, std::string_view more = "{}");

}  // namespace tbench::test
