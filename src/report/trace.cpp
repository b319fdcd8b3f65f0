#include "report/trace.hpp"

#include <nlohmann/json.hpp>

namespace tbench {

std::string render_trace(const Results& results) {
  Json events = Json::array();
  int track = 0;
  for (const Result& result : results.cases) {
    if (result.work.profile.empty()) continue;
    const std::string title = result.execution.host ? result.name + " on " + *result.execution.host : result.name;
    events.push_back({{"ph", "M"}, {"pid", 1}, {"tid", ++track}, {"name", "thread_name"}, {"args", {{"name", title}}}});
    double start = 0;  // microseconds
    for (const ProfileEntry& entry : result.work.profile) {
      const Json details{{"kernel", entry.kernel}, {"share", entry.share}, {"flops", entry.flops}};
      events.push_back({{"ph", "X"},
                        {"pid", 1},
                        {"tid", track},
                        {"name", entry.node},
                        {"ts", start},
                        {"dur", entry.time},
                        {"args", details}});
      start += entry.time;
    }
  }
  return Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tbench
