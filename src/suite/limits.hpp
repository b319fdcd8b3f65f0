#pragma once

#include <cstddef>

namespace tbench::suite {

// A suite past one of these is refused before it costs much time or memory. docs/suites.md states them.
constexpr size_t kMegabyte = size_t{1} << 20;
constexpr size_t kMaxSuiteBytes = 16 * kMegabyte;
/// What a file's aliases may add, were they written out.
constexpr size_t kMaxAliasBytes = 64 * kMegabyte;
/// All cases' values, were the sweeps written out.
constexpr size_t kMaxExpandedBytes = 256 * kMegabyte;
/// Of YAML, and of includes.
constexpr size_t kMaxDepth = 64;
/// Of a tensor. It is the most that oneDNN takes.
constexpr size_t kMaxAxes = 12;
constexpr size_t kMaxInclusions = 10'000;
constexpr const char* kTooManyInclusions = "past the limit of 10,000 inclusions; include each file once";
constexpr size_t kMaxCases = 100'000;
constexpr const char* kTooManyCases =
    "past the limit of 100,000 cases after sweeps; sweep over fewer values, or split the suite";

}  // namespace tbench::suite
