#include "measure/schedule.hpp"

#include <functional>
#include <nlohmann/json.hpp>

#include "base/json_fields.hpp"
#include "stats/latency.hpp"

namespace tbench {

Schedule schedule_of(const Params& params) {
  Schedule schedule;
  if (params.has("repeats")) schedule.repeats = params.integer("repeats");
  if (params.has("time")) schedule.time = params.number("time");
  if (params.has("iterations")) schedule.iterations = params.integer("iterations");
  if (params.has("warmup")) schedule.warmup = params.integer("warmup");
  if (params.has("method") && params.text("method") == "plain") schedule.method = Method::plain;
  if (params.has("patience")) schedule.patience = params.number("patience");
  schedule.cold = params.has("cache") && params.text("cache") == "cold";
  schedule.latency_samples = samples_for_limit(params);
  schedule.case_key = fmt::format("{:x}", std::hash<std::string>()(json_text(params.json())));
  return schedule;
}

}  // namespace tbench
