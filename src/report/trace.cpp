// Chrome's trace events, which Perfetto opens: a track for each profiled case, with its kernels end to end.

#include "base/json_fields.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"

namespace tbench {

std::string trace_report(const Report& report) {
  Json events = Json::array();
  int track = 0;
  for (const Result& result : report.results->cases) {
    if (result.work.profile.empty()) continue;
    const std::string title = title_of(result);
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
  return json_text(Json{{"traceEvents", events}}) + "\n";
}

}  // namespace tbench
