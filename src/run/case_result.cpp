#include "run/case_result.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tbench {

Result blank_result(const Case& one) {
  Result result{.id = one.id, .name = one.name, .params = one.params, .reproduce = one.reproduce};
  if (one.versus) result.versus = Variant{one.versus->baseline, one.versus->group, one.versus->label};
  if (one.params.has("metric")) {
    const Params metric = one.params.mapping("metric");
    result.unit = metric.text("unit");
    result.better = metric.text("better") == "lower" ? Better::lower : Better::higher;
  }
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
