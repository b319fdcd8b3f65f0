#include "measure/timing_options.hpp"

#include <functional>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "stats/latency.hpp"

namespace tbench {

TimingOptions timing_options_of(const Params& params) {
  TimingOptions options;
  if (params.has("repeats")) options.repeats = params.integer("repeats");
  if (params.has("time")) options.time = params.number("time");
  if (params.has("iterations")) options.iterations = params.integer("iterations");
  if (params.has("warmup")) options.warmup = params.integer("warmup");
  if (params.has("method") && params.text("method") == "plain") options.method = Method::plain;
  if (params.has("patience")) options.patience = params.number("patience");
  options.cold = params.has("cache") && params.text("cache") == "cold";
  options.latency_samples = samples_for_limit(params);
  options.case_key = fmt::format("{:x}", std::hash<std::string>()(json_text(params.json())));
  return options;
}

}  // namespace tbench
