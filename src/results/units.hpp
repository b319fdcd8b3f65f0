#pragma once

// Figures as a person reads them: three or four digits, and the unit that suits their size.

#include <cstdint>
#include <string>
#include <string_view>

#include "stats/measurement.hpp"

namespace tbench {

/// With at least `digits` significant digits, and never an exponent.
std::string number_text(double value, int digits = 4);
std::string time_text(double seconds);
/// Such as "4:05" or "1:30:00".
std::string clock_text(double seconds);
/// A value in a case's unit. Microseconds are scaled; a command's own unit stays.
std::string value_text(double value, std::string_view unit);
/// With a decimal prefix, such as "176 GFLOP/s".
std::string scaled_text(double value, std::string_view unit);
std::string percent_text(double share, int decimals = 1);
/// A threshold as a user would write it, such as "5%" or "2.5%".
std::string threshold_text(double share);
/// Such as "1.25%", or "3.1e-07" for what is too small to be read so.
std::string deviation_text(double share);
std::string ratio_text(double ratio);
/// Such as "1.80x (1.75 to 1.86)".
std::string speedup_text(const Speedup& speedup);
/// By how much the time grew, such as "+8.1% (+6.9% to +9.3%)".
std::string change_text(const Speedup& speedup);
std::string change_text(double ratio);
/// Such as "1 case" or "2 cases".
std::string count_text(size_t count, std::string_view noun);

}  // namespace tbench
