// TensorFlow's BenchmarkEntries, in the text format of protocol buffers.

#include <fmt/format.h>

#include "report/names.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

std::string proto_string(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped + '"';
}

std::string entry(const Result& result, const std::string& name) {
  std::string text = fmt::format("entry {{\n  name: {}\n  iters: {}\n", proto_string(name),
                                 std::max<int64_t>(1, result.measurement.iterations));
  if (const std::optional<double> seconds = seconds_per_iteration(result)) {
    text += fmt::format("  wall_time: {:.9g}\n", *seconds);
  } else {
    // A command's own figure, which tells no time.
    text +=
        fmt::format("  metrics {{\n    name: {}\n    value: {}\n  }}\n", proto_string(result.unit), *result.average);
  }
  return text + "}\n";
}

}  // namespace

std::string tf_report(const Report& report) {
  std::string text;
  const std::vector<std::string> names = distinct_names(*report.results);
  for (size_t index = 0; index < names.size(); ++index) {
    const Result& result = report.results->cases[index];
    if (was_measured(result)) text += entry(result, names[index]);
  }
  return text;
}

}  // namespace tbench
