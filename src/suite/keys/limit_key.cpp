#include "suite/keys/limit_key.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bound.hpp"
#include "base/direction.hpp"
#include "base/error.hpp"
#include "suite/yaml/mistakes.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

bool is_unit_of_time(std::string_view unit) {
  constexpr std::string_view kUnits[] = {"ns", "us", "ms", "s"};
  return std::ranges::count(kUnits, unit) > 0;
}

std::string own_unit(const Params& params) {
  if (params.has("metric")) return params.mapping("metric").text("unit");
  const Model* model = params.has("model") && !params.has("part") ? find_model(params.text("model")) : nullptr;
  return model != nullptr && !model->item.empty() ? fmt::format("{}/sec", model->item) : "us";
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

std::vector<Key> limit_fields() {
  return {
      optional_key("min", KeyType::average_bound, "",
                   "The lowest average that passes: in the case's unit, or a time such as 5ms"),
      optional_key("max", KeyType::average_bound, "", "The highest average that passes, in the same units"),
      optional_key("p50", KeyType::latency_bound, "", "The longest median of single iterations that passes"),
      optional_key("p90", KeyType::latency_bound, "", "The same for their 90th percentile"),
      optional_key("p99", KeyType::latency_bound, "", "The same for their 99th percentile"),
      optional_key("roofline", KeyType::percentage, "", "The lowest share of the roofline that passes"),
      optional_key("scaling", KeyType::percentage, "",
                   "The lowest speed for each core, as a share of an earlier case's with the same op on one thread"),
      optional_key("slowest_rank", KeyType::percentage, "",
                   "The lowest speed of any rank, as a share of the median of the others")};
}

void check_best(const Params& params) {
  if (!params.has("best") || !params.has("command")) return;
  const Params metric = params.has("metric") ? params.mapping("metric") : Params().with("better", "lower");
  if (!metric.has("better")) throw KeyError("best", "`best` cannot judge this case: {}", kUnknownDirection);
  const bool is_rate = metric.text("better") == "higher";
  if (is_rate && params.text("best") == "time")
    throw KeyError("best", "the metric is a rate; write `best: throughput`");
  if (!is_rate && params.text("best") == "throughput") {
    throw KeyError("best",
                   "how much a command does is not known; give it a `metric` that is a rate, or use `best: time`");
  }
}

void check_count(const Params& params) {
  if (!params.has("count") || !params.has("metric") || is_unit_of_time(own_unit(params))) return;
  throw KeyError("count",
                 "only times add up to a total; give the metric the `unit` ns, us, ms or s, or remove `count`");
}

void check_limit(const Params& params) {
  if (!params.has("limit")) return;
  const Params limit = params.mapping("limit");
  for (const std::string& key : limit.keys()) {
    if (key == "min" || key == "max") {
      check_bound(params, key);
    } else if (key == "roofline" && params.has("command")) {
      throw KeyError("limit/roofline", "a command has no roofline; bound its average with min or max");
    } else if (key == "scaling" && (params.has("command") || params.text("device") != "cpu")) {
      throw KeyError("limit/scaling", "it counts the work of each core, so it needs a tensor case on the CPU");
    } else if (key == "slowest_rank" && params.has("command")) {
      throw KeyError("limit/slowest_rank", "a command's ranks are not timed apart; bound its average with min or max");
    } else if (params.has("metric")) {
      throw KeyError("limit/" + key, "a metric has no latency, so no {}; bound its average with min or max", key);
    }
  }
  if (limit.has("min") && limit.has("max")) check_order(params);
}

}  // namespace tbench::suite
