#include "results/metric_direction.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/direction.hpp"
#include "base/error.hpp"

namespace tbench {
namespace {

bool spells_better(std::string reproduce) {
  static const RE2 kQuoted(R"("(?:[^"\\]|\\.)*")");
  RE2::GlobalReplace(&reproduce, kQuoted, "");
  return reproduce.find("better: ") != std::string::npos;
}

}  // namespace

std::optional<Better> better_of_metric(const Params& params) {
  const Params metric = params.mapping("metric");
  if (!metric.has("better")) return std::nullopt;
  return metric.text("better") == "lower" ? Better::lower : Better::higher;
}

void reread_direction(Result& stored) {
  const Json::json_pointer place("/metric/better");
  const bool says_higher = stored.params.json().contains(place) && stored.params.json()[place] == "higher";
  if (!says_higher || spells_better(stored.reproduce)) return;
  const std::optional<std::string_view> better = better_for_unit(stored.unit);
  if (better == "higher") return;

  Json metric = stored.params.json()["metric"];
  if (better) metric["better"] = *better;
  if (!better) metric.erase("better");
  stored.params = stored.params.with("metric", std::move(metric));
  stored.better = better_of_metric(stored.params);
  if (!better) {
    if (stored.speedup) stored.warnings.push_back(fmt::format("there is no speed-up, since {}", kUnknownDirection));
    stored.speedup.reset();
    return;
  }
  if (stored.speedup) stored.speedup = {1 / stored.speedup->ratio, 1 / stored.speedup->high, 1 / stored.speedup->low};
  if (stored.params.has("max_regression") || stored.execution.host || stored.gate == Gate::regression) {
    stored.warnings.push_back(
        fmt::format("its status was decided as if more {} were better; run it again", stored.unit));
  }
}

void refuse_unknown_direction(std::string_view gate, std::string_view name) {
  throw UsageError("{} cannot judge {:?}: {}", gate, name, kUnknownDirection);
}

}  // namespace tbench
