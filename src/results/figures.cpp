#include "results/figures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/json.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// Squares and ratios of figures between these two stay finite.
constexpr double kSmallestFigure = 1e-100;
constexpr double kLargestFigure = 1e100;
constexpr double kLargestWitness = 1e6;
constexpr double kUnbounded = std::numeric_limits<double>::max();

/// Where a figure stands in the file. It lives on the stack, and becomes text only for an error.
struct JsonPath {
  const JsonPath* parent = nullptr;
  std::string_view key;  ///< empty for an item of a list
  size_t index = 0;

  /// Such as "cases[3].values".
  std::string text() const {
    if (!parent) return "";
    const std::string above = parent->text();
    if (key.empty()) return fmt::format("{}[{}]", above, index);
    return above.empty() ? std::string(key) : fmt::format("{}.{}", above, key);
  }
};

struct FigureRange {
  std::string_view key;
  double least = 0;
  double most = kLargestFigure;
};

/// A key that is not here may have either sign.
constexpr FigureRange kFigureRanges[] = {
    {"contention", 0, kLargestWitness},
    {"lost", 0, kLargestWitness},
    {"crowding", 0, kLargestWitness},
    {"unseen", 0, kLargestWitness},
    {"memory_jitter", -1e-9, kLargestWitness},  // a difference, which may round to below 0
    {"memory_share", 0, 1},
    {"clock", 1 / kLargestWitness, kLargestWitness},
    {"memory_pass", 1e-9, 1e12},
    {"average", kSmallestFigure},
    {"ratio", kSmallestFigure},
    {"low", 0, kUnbounded},
    {"high", 0, kUnbounded},
    {"disturbance", kSmallestFigure},
    {"max_error"},
    {"threshold"},
    {"deviation"},
    {"iterations"},
    {"flops"},
    {"bytes"},
    {"images", 1},
    {"time", 0, 1e12},
};

void check_number(double value, std::string_view key, const JsonPath& path) {
  const auto* listed = std::ranges::find(kFigureRanges, key, &FigureRange::key);
  const FigureRange range = listed == std::end(kFigureRanges) ? FigureRange{key, -kLargestFigure} : *listed;
  if (std::isnan(value)) throw Error("{} should be a number, not null", path.text());
  if (value < range.least || value > range.most)
    throw Error("{} should be from {:g} to {:g}, not {}", path.text(), range.least, range.most, value);
}

template <class T>
void check_all_numbers(const T& value, std::string_view key, const JsonPath& path) {
  if constexpr (std::is_same_v<T, Samples> || std::is_same_v<T, CheckReport>) {
    // No verdict and no sum rests on them.
  } else if constexpr (std::is_arithmetic_v<T>) {
    check_number(static_cast<double>(value), key, path);
  } else if constexpr (AnyOptional<T>) {
    if (value) check_all_numbers(*value, key, path);
  } else if constexpr (AnyVector<T>) {
    for (size_t index = 0; index < value.size(); ++index) check_all_numbers(value[index], key, {&path, {}, index});
  } else if constexpr (!std::is_enum_v<T> && !std::is_same_v<T, std::string> && !std::is_same_v<T, Params>) {
    T::fields(value,
              [&](std::string_view name, const auto& member) { check_all_numbers(member, name, {&path, name}); });
  }
}

/// Without these the case would count as new, or as measured in neither run, and so pass any gate.
void require_measurement(const Result& result, const JsonPath& path) {
  const auto is_fit = [](const Measurement& one) { return !one.values.empty() && mean(one.values) >= kSmallestFigure; };
  const auto lacks = [&](std::string_view what) {
    return Error("{} has the status {}, and {}", path.text(), name_of(result.status), what);
  };
  if (!result.average) throw lacks("no \"average\"");
  if (!is_fit(result.measurement)) throw lacks("no \"values\" with a mean above 0");
  if (!std::ranges::all_of(result.retakes, is_fit)) throw lacks("a retake that has no \"values\" with a mean above 0");
}

}  // namespace

void check_figures(std::span<const Result> cases) {
  const JsonPath document;
  const JsonPath list{&document, "cases"};
  for (size_t index = 0; index < cases.size(); ++index) {
    const Result& result = cases[index];
    const JsonPath path{&list, {}, index};
    if (is_verdict(result.status)) {
      check_all_numbers(result, "", path);
      require_measurement(result, path);
    } else {
      // Its values may be the very cause of its error.
      check_all_numbers(result.work, "", path);
      check_all_numbers(result.laps, "", {&path, "laps"});
      check_all_numbers(result.speedup, "", {&path, "speedup"});
    }
  }
}

}  // namespace tbench
