#pragma once

// One reader for each tool, and what they share. They throw an Error that names what is wrong.

#include <string>
#include <vector>

#include "base/json.hpp"
#include "results/result.hpp"

namespace tbench::other_tools {

Results read_google_benchmark(const Json& json);
Results read_hyperfine(const Json& json);
Results read_pytest_benchmark(const Json& json);
Results read_llama_bench(const Json& json);

/// A case that passed, with a value for each repeat. Throws if one is not above 0.
Result measured_case(const std::string& name, std::vector<double> values, const std::string& unit = "us");

std::vector<double> microseconds_from(std::vector<double> seconds);

}  // namespace tbench::other_tools
