#include "suite/values/scalars.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "base/text.hpp"
#include "suite/values/words.hpp"
#include "suite/yaml/mistakes.hpp"

namespace tbench::suite {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr Unit kTimeUnits[] = {{"ns", 1e-9},    {"us", 1e-6}, {"µs", 1e-6},   {"μs", 1e-6},   {"ms", 1e-3},
                               {"msec", 1e-3},  {"s", 1},     {"sec", 1},     {"secs", 1},    {"second", 1},
                               {"seconds", 1},  {"m", 60},    {"min", 60},    {"mins", 60},   {"minute", 60},
                               {"minutes", 60}, {"h", 3600},  {"hour", 3600}, {"hours", 3600}};

constexpr Unit kByteUnits[] = {{"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
                               {"tb", 1e12},    {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30},
                               {"tib", 0x1p40}, {"m", 1e6},      {"g", 1e9},      {"t", 1e12}};

void replace_all(std::string& text, std::string_view from, char to) {
  std::string replaced;
  for (size_t i = 0; i < text.size();) {
    const bool found = std::string_view(text).substr(i).starts_with(from);
    replaced += found ? to : text[i];
    i += found ? from.size() : 1;
  }
  text = std::move(replaced);
}

/// With the spaces and the minus sign of typeset text made plain.
std::string plain(std::string_view text) {
  std::string result(text);
  if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; })) {
    for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"}) replace_all(result, space, ' ');
    replace_all(result, "\u2212", '-');
  }
  return std::string(trimmed(result));
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  std::string digits = plain(text);
  if (digits.starts_with('_')) return std::nullopt;
  std::erase(digits, '_');
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.erase(0, 1);
  Number value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

void refuse_comma(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return;
  throw UsageError("{} has a comma; write decimals with a point (0.05), thousands with none (1024), a sweep as [1, 2]",
                   shown(text));
}

/// To 15 digits, so that `0.7%` and `0.007`, or `100us` and `0.1ms`, are one number.
double scaled(double value, double factor) {
  return number_in<double>(fmt::format("{:.15g}", value * factor)).value_or(HUGE_VAL);
}

double parse_quantity(std::string_view text, std::span<const Unit> units, std::string_view example) {
  refuse_comma(text);
  const std::string lower = lower_case(plain(text));
  const size_t split = lower.find_last_of("0123456789.") + 1;
  const auto amount = number_in<double>(lower.substr(0, split));
  const std::string_view name = trimmed(std::string_view(lower).substr(split));
  if (amount == 0 && name.empty()) return 0;
  if (amount && name.empty()) throw UsageError("{} needs a unit, as in {}", shown(text), example);
  const auto unit = std::ranges::find(units, name, &Unit::name);
  if (!amount || *amount < 0 || unit == units.end()) {
    throw UsageError("{} is not a positive number with a known unit; write it as in {}", shown(text), example);
  }
  return scaled(*amount, unit->size);
}

std::vector<std::string> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (separators.find(c) == std::string_view::npos) {
      pieces.back() += c;
    } else {
      pieces.emplace_back();
    }
  }
  return pieces;
}

}  // namespace

bool parse_flag(std::string_view text) {
  constexpr std::string_view kChoices[] = {"true", "false"};
  if (text == "1" || text == "0") return text == "1";
  return parse_choice(text, kChoices) == "true";
}

int64_t parse_integer(std::string_view text, int64_t minimum, int64_t maximum) {
  refuse_comma(text);
  std::optional<int64_t> value = number_in<int64_t>(text);
  if (!value) {
    const auto number = number_in<double>(text);
    if (!number || *number != std::floor(*number)) {
      throw UsageError("{} is not a whole number; write one such as 64", shown(text));
    }
    if (std::abs(*number) > 0x1p53) throw UsageError("{} is too large; use a smaller number", shown(text));
    value = static_cast<int64_t>(*number);
  }
  if (*value < minimum) throw UsageError("{} is too small; use {} or more", *value, minimum);
  if (*value > maximum) throw UsageError("{} is too large; use {} or less", *value, maximum);
  return *value;
}

double parse_number(std::string_view text) {
  refuse_comma(text);
  const auto number = number_in<double>(text);
  if (!number) throw UsageError("{} is not a finite number; write one such as 250 or 1e-5, with no unit", shown(text));
  return *number;
}

double parse_percentage(std::string_view text) {
  refuse_comma(text);
  std::string digits = plain(text);
  const bool has_sign = digits.ends_with('%');
  if (has_sign) digits.pop_back();
  const auto number = number_in<double>(digits);
  if (!number || *number < 0) throw UsageError("{} is not a percentage from 0; write one such as 5%", shown(text));
  if (has_sign) return scaled(*number, 0.01);
  if (*number >= 0.5) {
    throw UsageError("{0} could mean {0}% or {1}%; write one of these", *number, scaled(*number, 100));
  }
  return *number;
}

double parse_duration(std::string_view text) {
  constexpr double kYear = 365 * 24 * 3600;
  const double seconds = parse_quantity(text, kTimeUnits, "100ms, 10s, 15min or 2h");
  if (seconds > kYear) throw UsageError("{} is more than a year; use a shorter time", shown(text));
  return seconds;
}

Bound parse_bound(std::string_view text) {
  refuse_comma(text);
  const std::string whole = plain(text);
  for (size_t length = std::min(whole.size(), whole.find_first_not_of("0123456789._+-eE")); length > 0; --length) {
    const auto number = number_in<double>(whole.substr(0, length));
    if (!number) continue;
    const std::string unit(trimmed(std::string_view(whole).substr(length)));
    const auto time = std::ranges::find(kTimeUnits, lower_case(unit), &Unit::name);
    // An `m` may as well be millions.
    if (time == std::end(kTimeUnits) || time->name == "m") return {*number, unit};
    return {scaled(*number, time->size * 1e6), "us"};
  }
  throw UsageError("{} is not a finite number; write one such as 250, or a time such as 5ms", shown(text));
}

int64_t parse_bytes(std::string_view text) {
  const double bytes = parse_quantity(text, kByteUnits, "500GB or 16GiB");
  if (bytes > 0x1p62) throw UsageError("{} is too large; use a smaller size", shown(text));
  return std::llround(bytes);
}

std::vector<int64_t> parse_cpu_list(std::string_view text) {
  constexpr int64_t kLastCpu = 8191;
  std::vector<int64_t> cpus;
  for (const std::string& range : split_at_any(text, ",")) {
    const std::vector<std::string> ends = split_at_any(range, "-");
    const auto first = number_in<int64_t>(ends.front());
    const auto last = number_in<int64_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last > kLastCpu || cpus.size() > kLastCpu) {
      throw UsageError("{} is not a list of CPUs from 0 to {}; write one as in [0, 2] or 0-3", shown(text), kLastCpu);
    }
    for (int64_t cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<std::string> split_sizes(std::string_view text) {
  std::string sizes = plain(text);
  replace_all(sizes, "×", 'x');
  const bool bracketed =
      (sizes.starts_with('(') && sizes.ends_with(')')) || (sizes.starts_with('[') && sizes.ends_with(']'));
  // With no brackets, a comma may be part of a number, as in 1,024.
  if (!bracketed && sizes.find(',') != std::string::npos) {
    throw UsageError("{} has a comma; write sizes as 8x1024 or [8, 1024], and a sweep as [8x64, 8x128]", shown(text));
  }
  if (!bracketed) return split_at_any(sizes, "xX*");
  std::string_view inside = trimmed(std::string_view(sizes).substr(1, sizes.size() - 2));
  if (inside.ends_with(',')) inside.remove_suffix(1);
  return split_at_any(inside, ",");
}

std::string parse_device(std::string_view text) {
  constexpr std::string_view kDevices[] = {"cpu", "cuda", "auto"};
  const std::vector<std::string> parts = split_at_any(lower_case(text), ":");
  const auto device = parts[0] == "all" ? std::nullopt : find_choice(parts[0], kDevices);
  if (device && parts.size() == 1) return std::string(*device);
  if (device && parts.size() == 2) {
    const auto number = number_in<int>(parts[1]);
    if (device == "cpu" && number == 0) return "cpu";
    if (device == "cuda" && number >= 0) return fmt::format("cuda:{}", *number);
    if (device == "cuda" && parts[1] == "each") return "cuda:each";
  }
  throw UsageError("{} is unknown; use cpu, cuda, cuda:N, cuda:each or auto", shown(text));
}

}  // namespace tbench::suite
