#include "run/case_result.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "results/hidden_env.hpp"
#include "results/metric_direction.hpp"

namespace tbench {

Result blank_result(const Case& one) {
  Result result{.id = one.id, .name = one.name, .params = one.params, .reproduce = one.reproduce};
  if (one.versus) result.versus = Variant{one.versus->control, one.versus->group, one.versus->label};
  if (one.params.has("metric")) {
    result.unit = one.params.mapping("metric").text("unit");
    result.better = better_of_metric(one.params);
  }
  hide_env(result, one.written_env);
  return result;
}

void record_failure(Result& result, const std::exception& failure) {
  const bool skipped = dynamic_cast<const Unsupported*>(&failure) != nullptr && result.params.flag("optional");
  result.status = skipped ? Status::skipped : Status::error;
  result.reason = failure.what();
}

void add_warnings(Result& result, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (std::ranges::find(result.warnings, warning) == result.warnings.end()) result.warnings.push_back(warning);
  }
}

}  // namespace tbench
