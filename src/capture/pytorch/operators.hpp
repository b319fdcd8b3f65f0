#pragma once

// PyTorch's operators as cases.

#include <nlohmann/json.hpp>
#include <string_view>

#include "base/params.hpp"

namespace tbench::capture {

/// `name` is such as `aten::relu_`, and `arguments` has the lists that the profiler recorded under `record_shapes`.
/// Throws Unsupported where there is no such case.
Json case_of_operator(std::string_view name, const Json& arguments);

/// The members of an event's `args` that it reads.
constexpr std::string_view kRecordedLists[] = {"Input Dims", "Input type", "Input Strides", "Concrete Inputs"};

}  // namespace tbench::capture
