#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bound.hpp"

// A value's text as people write it. None depends on the locale. Each throws a UsageError with the cause and a remedy.
namespace tbench::suite {

bool parse_flag(std::string_view text);
/// Always decimal: `0100`, `1_024` and `1e3` are 100, 1024 and 1000.
int64_t parse_integer(std::string_view text, int64_t minimum = INT64_MIN, int64_t maximum = INT64_MAX);
/// Finite.
double parse_number(std::string_view text);
/// `5%` or `0.05`, as a fraction.
double parse_percentage(std::string_view text);
/// `100ms` or `15min`, as seconds from 0.
double parse_duration(std::string_view text);
/// `250`, `5ms` or `200 images/sec`.
Bound parse_bound(std::string_view text);
/// `500GB` or `16GiB`.
int64_t parse_bytes(std::string_view text);
/// `0-3,8`, in the order written.
std::vector<int64_t> parse_cpu_list(std::string_view text);

/// The sizes of `8x64`, `8 X 64`, `8×64` or `(8, 64)`, each still as text.
std::vector<std::string> split_sizes(std::string_view text);

/// `cpu`, `auto`, `cuda`, `cuda:each` or `cuda:N`.
std::string parse_device(std::string_view text);

}  // namespace tbench::suite
