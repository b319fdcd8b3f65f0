#include "report/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "results/units.hpp"

namespace tbench {
namespace {

/// The slowest where the case was profiled, or else the first that the user asked for.
std::string main_kernel(const Work& work) {
  if (!work.profile.empty()) return std::ranges::max(work.profile, {}, &ProfileEntry::time).kernel;
  const auto asked_for = std::ranges::find(work.placement, false, &Placement::inserted);
  return asked_for == work.placement.end() ? work.placement.front().kernel : asked_for->kernel;
}

}  // namespace

Tone tone_of(Status status) {
  switch (status) {
    case Status::pass:
    case Status::planned:
      return Tone::good;
    case Status::skipped:
    case Status::excluded:
      return Tone::faint;
    case Status::noisy:
      return Tone::doubtful;
    default:
      return Tone::bad;
  }
}

Tone tone_of(Verdict verdict) {
  if (verdict < Verdict::unsure) return Tone::bad;
  if (verdict == Verdict::unsure) return Tone::doubtful;
  return verdict == Verdict::faster ? Tone::good : Tone::plain;
}

bool is_rival(const Result& result) {
  return result.speedup && !(result.versus && result.versus->control == result.id);
}

Tone versus_tone(const Result& rival) {
  if (rival.gate == Gate::regression) return tone_of(rival.status);
  if (rival.speedup->high < 1) return Tone::doubtful;
  return rival.speedup->low > 1 ? Tone::good : Tone::plain;
}

std::string title_of(const Result& result, const std::string& name) {
  return result.execution.host ? fmt::format("{} on {}", name, *result.execution.host) : name;
}

std::optional<double> per_second(const Result& result, std::optional<double> amount) {
  const std::optional<double> seconds = seconds_per_iteration(result);
  if (!seconds || !amount || *amount <= 0) return std::nullopt;
  return *amount * std::max<size_t>(1, result.execution.ranks.size()) / *seconds;
}

std::optional<double> flops_per_second(const Result& result) { return per_second(result, result.work.flops); }

std::optional<double> bytes_per_second(const Result& result) { return per_second(result, result.work.bytes); }

Cell status_cell(const Result& result) { return {std::string(name_of(result.status)), tone_of(result.status)}; }

Cell average_cell(const Result& result) {
  if (!result.average) return {};
  return {value_text(*result.average, result.unit), Tone::plain, result.average};
}

Cell outcome_cell(const Result& result) { return was_measured(result) ? average_cell(result) : status_cell(result); }

Cell kernel_cell(const Result& result) {
  if (result.work.placement.empty()) return {};
  std::set<int64_t> groups;
  for (const Placement& placed : result.work.placement) groups.insert(placed.group);
  const std::string kernel = main_kernel(result.work);
  return {groups.size() > 1 ? fmt::format("{} +{} more", kernel, groups.size() - 1) : kernel, Tone::faint};
}

Cell device_cell(const Result& result) {
  return {result.work.placement.empty() ? "" : result.work.placement.front().device};
}

Cell scaled_cell(std::optional<double> value, std::string_view unit) {
  if (!value || *value <= 0) return {};
  return {scaled_text(*value, unit), Tone::plain, value};
}

Cell percent_cell(std::optional<double> share, int decimals, Tone tone) {
  if (!share) return {};
  return {percent_text(*share, decimals), tone, share};
}

Cell speedup_cell(const Speedup& speedup, Tone tone) { return {speedup_text(speedup), tone, speedup.ratio}; }

std::string sparkline(std::span<const double> logarithms) {
  static constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr double kLeastSpan = 0.1;
  const auto [least, most] = std::ranges::minmax(logarithms);
  const double span = std::max(most - least, kLeastSpan);
  std::string line;
  for (const double height : logarithms) line += kBars[std::lround((height - least) / span * (std::size(kBars) - 1))];
  return line;
}

std::string reproduce_command(const Result& result) {
  std::string command = "tbench run --case '";
  for (const char c : result.reproduce) command += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return command + "'";
}

}  // namespace tbench
