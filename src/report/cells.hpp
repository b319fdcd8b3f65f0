#pragma once

// The cells that several tables share. Each is empty where the case has nothing to put in it.

#include <optional>
#include <span>
#include <string>

#include "report/document.hpp"
#include "results/comparison.hpp"
#include "results/result.hpp"

namespace tbench {

Tone tone_of(Status status);
Tone tone_of(Verdict verdict);

/// Whether the case has a speed-up over a `versus` control that is not itself; and how that speed-up stands.
bool is_rival(const Result& result);
Tone versus_tone(const Result& rival);

/// The name, with the host where there is one.
std::string title_of(const Result& result, const std::string& name);

/// For all ranks together. `amount` is that of one iteration of one rank.
std::optional<double> per_second(const Result& result, std::optional<double> amount);
std::optional<double> flops_per_second(const Result& result);
std::optional<double> bytes_per_second(const Result& result);

Cell status_cell(const Result& result);
Cell average_cell(const Result& result);
/// The average, or the status of a case that has none.
Cell outcome_cell(const Result& result);
/// The kernel that stands for the case, and how many more there are.
Cell kernel_cell(const Result& result);
Cell device_cell(const Result& result);
Cell scaled_cell(std::optional<double> value, std::string_view unit);
Cell percent_cell(std::optional<double> share, int decimals, Tone tone = Tone::plain);
Cell speedup_cell(const Speedup& speedup, Tone tone);

/// A bar for each value. They are logarithms, and a change of under a tenth does not fill the height.
std::string sparkline(std::span<const double> logarithms);

/// The shell command that runs the case again.
std::string reproduce_command(const Result& result);

}  // namespace tbench
