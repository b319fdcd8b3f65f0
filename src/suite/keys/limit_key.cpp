#include "suite/keys/limit_key.hpp"

#include <algorithm>

#include "base/bound.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "suite/values/scalars.hpp"
#include "suite/values/value_types.hpp"

namespace tbench::suite {
namespace {

Json read_bound(const Yaml& value, const CaseKey&, const Reading&) { return normalised(parse_bound(text_of(value))); }

Json read_latency_bound(const Yaml& value, const CaseKey&, const Reading&) {
  const std::string text = text_of(value);
  const Bound bound = parse_bound(text);
  if (!(bound.value > 0) || !(bound.unit.empty() || bound.is_time())) {
    throw UsageError("{} is not a time above 0; write one such as 20ms", shown(text));
  }
  return bound.value;
}

constexpr std::string_view kBoundSchema = R"({"type": ["string", "number"], "pattern": "^[0-9.+-]"})";
const ValueType kAverageBound{"a number, with or without a unit", kBoundSchema, read_bound};
const ValueType kLatencyBound{"a duration, or microseconds", kBoundSchema, read_latency_bound};

bool is_unit_of_time(std::string_view unit) {
  constexpr std::string_view kUnits[] = {"ns", "us", "ms", "s"};
  return std::ranges::count(kUnits, unit) > 0;
}

std::string own_unit(const Params& params) {
  return params.has("metric") ? params.mapping("metric").text("unit") : params.has("model") ? "images/sec" : "us";
}

void check_order(const Params& params) {
  const auto bound_at = [&](std::string_view side) {
    const Bound bound = bound_in(params.mapping("limit"), side);
    return Bound{bound.value, bound.unit.empty() ? own_unit(params) : bound.unit};
  };
  const Bound least = bound_at("min"), most = bound_at("max");
  if (least.unit == most.unit && least.value > most.value) {
    throw KeyError("limit", "min is above max, so nothing could pass; swap them");
  }
}

void check_bound(const Params& params, std::string_view side) {
  const Bound bound = bound_in(params.mapping("limit"), side);
  const std::string own = own_unit(params);
  const bool has_time = !params.has("metric") || is_unit_of_time(own);
  if (bound.unit.empty() || bound.unit == own || (bound.is_time() && has_time)) return;
  throw KeyError(fmt::format("limit/{}", side), "{} is {}, and the case is measured in {}; write a bare number{}", side,
                 bound.is_time() ? "a time" : "in " + shown(bound.unit), own.empty() ? "no unit" : own,
                 has_time ? ", or a time such as 5ms" : "");
}

}  // namespace

std::vector<CaseKey> limit_fields() {
  return {{"min", &kAverageBound, "", "The least average that passes: in the case's unit, or a time such as 5ms"},
          {"max", &kAverageBound, "", "The greatest average that passes, likewise"},
          {"p50", &kLatencyBound, "", "The longest median of single iterations that passes"},
          {"p90", &kLatencyBound, "", "The same for their 90th percentile"},
          {"p99", &kLatencyBound, "", "The same for their 99th percentile"},
          {"roofline", &kPercentage, "", "The least share of the roofline that passes"}};
}

void check_limit(const Params& params) {
  if (!params.has("limit")) return;
  const Params limit = params.mapping("limit");
  for (const std::string& key : limit.keys()) {
    if (key == "min" || key == "max") {
      check_bound(params, key);
    } else if (key == "roofline" && params.has("command")) {
      throw KeyError("limit/roofline", "a command has no roofline; bound its average with min or max");
    } else if (params.has("metric")) {
      throw KeyError("limit/" + key, "a metric has no latency, so no {}; bound its average with min or max", key);
    }
  }
  if (limit.has("min") && limit.has("max")) check_order(params);
}

}  // namespace tbench::suite
