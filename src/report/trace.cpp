// Chrome's trace events, which Perfetto opens: a track for each profiled case, with its kernels end to end.

#include <algorithm>
#include <cmath>

#include "base/json.hpp"
#include "report/names.hpp"
#include "report/report.hpp"

namespace tbench {

std::string trace_report(const Report& report) {
  Json events = Json::array();
  int track = 0;
  const std::vector<std::string> names = distinct_names(*report.results);
  for (size_t index = 0; index < names.size(); ++index) {
    const Result& result = report.results->cases[index];
    if (result.work.profile.empty()) continue;
    const std::string& title = names[index];
    events.push_back({{"ph", "M"}, {"pid", 1}, {"tid", ++track}, {"name", "thread_name"}, {"args", {{"name", title}}}});
    double start = 0;  // whole nanoseconds
    for (const ProfileEntry& entry : result.work.profile) {
      const double length = std::max(1.0, std::round(entry.time * 1000));
      const Json details{{"kernel", entry.kernel}, {"share", entry.share}, {"flops", entry.flops}};
      events.push_back({{"ph", "X"},
                        {"pid", 1},
                        {"tid", track},
                        {"name", entry.node},
                        {"ts", start / 1000},
                        {"dur", length / 1000},
                        {"args", details}});
      // Perfetto cuts a start and a length to nanoseconds each by itself, and drops a slice that then overlaps.
      start += length + 1;
    }
  }
  Json trace{{"traceEvents", std::move(events)}};
  if (is_stopped(report)) trace["otherData"]["incomplete"] = kStoppedRun;
  return json_text(trace) + "\n";
}

}  // namespace tbench
