#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

#include "report/cells.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

/// Column titles, and one line's fields.
using Record = std::vector<std::pair<std::string_view, std::string>>;

std::string text_field(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run it as a formula.
  const size_t first = text.find_first_not_of(' ');
  if (first != text.npos && std::string_view("=+-@").find(text[first]) != text.npos) text.insert(0, "'");
  if (text.find_first_of(",;\"") == text.npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string number_field(std::optional<double> value, double scale = 1) {
  return value && std::isfinite(*value) ? fmt::to_string(*value * scale) : "";
}

Record identity_fields(const Result& result) {
  return {{"name", text_field(result.name)},
          {"id", text_field(result.id)},
          {"host", text_field(result.execution.host.value_or(""))},
          {"unit", text_field(result.unit)}};
}

Record outcome_fields(const Result& result) {
  const auto is_known = [](double value) { return std::isfinite(value); };
  return {{"status", std::string(name_of(result.status))},
          {"average", number_field(result.average)},
          {"minimum", number_field(result.minimum)},
          {"maximum", number_field(result.maximum)},
          {"max_error", number_field(result.max_error)},
          {"threshold", number_field(result.threshold)},
          {"values", fmt::format("{}", fmt::join(result.measurement.values | std::views::filter(is_known), " "))},
          {"method", text_field(result.measurement.method)},
          {"plain_average", number_field(result.measurement.plain_average)},
          {"set_aside", number_field(result.measurement.set_aside)},
          {"flops", number_field(result.work.flops)},
          {"bytes", number_field(result.work.bytes)},
          {"gflops", number_field(flops_per_second(result), 1e-9)},
          {"gbps", number_field(bytes_per_second(result), 1e-9)},
          {"roofline", number_field(result.roofline)},
          {"peak_memory", number_field(result.execution.peak_memory)},
          {"check", text_field(result.work.check.status)},
          {"device", text_field(device_cell(result).text)},
          {"kernel", text_field(kernel_cell(result).text)},
          {"reason", text_field(result.reason.value_or(""))},
          {"warnings", text_field(fmt::format("{}", fmt::join(result.warnings, "; ")))}};
}

Record speedup_fields(const std::optional<Speedup>& speedup) {
  const auto part = [&](double Speedup::* member) { return speedup ? number_field((*speedup).*member) : ""; };
  return {
      {"speedup", part(&Speedup::ratio)}, {"speedup_low", part(&Speedup::low)}, {"speedup_high", part(&Speedup::high)}};
}

Record latency_fields(const std::optional<Latency>& latency) {
  const Latency known = latency.value_or(Latency());
  return {{"p50_us", number_field(known.p50)},
          {"p90_us", number_field(known.p90)},
          {"p99_us", number_field(known.p99)},
          {"max_latency_us", latency ? number_field(known.max) : ""}};
}

Record operator+(Record left, const Record& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Record record_of(const Result& result, const std::string& label) {
  return identity_fields(result) + outcome_fields(result) + speedup_fields(result.speedup) +
         Record{{"label", text_field(label)}} + latency_fields(result.measurement.latency) +
         Record{{"deviation", number_field(result.deviation)}, {"best", result.best ? "true" : ""}};
}

Record record_of(const CaseComparison& compared, const std::string& label) {
  Record outcome = outcome_fields(compared.either());
  if (!compared.after) {
    for (auto& [title, field] : outcome) field.clear();
  }
  const Record verdict{{"label", text_field(label)},
                       {"verdict", std::string(name_of(compared.verdict))},
                       {"base_average", compared.before ? number_field(compared.before->average) : ""},
                       {"causes", text_field(fmt::format("{}", fmt::join(compared.causes, "; ")))}};
  return identity_fields(compared.either()) + verdict + speedup_fields(compared.speedup) + outcome +
         latency_fields(compared.after ? compared.after->measurement.latency : std::nullopt);
}

std::string header(const Record& record) { return fmt::format("{}\n", fmt::join(record | std::views::keys, ",")); }
std::string line(const Record& record) { return fmt::format("{}\n", fmt::join(record | std::views::values, ",")); }

}  // namespace

std::string csv_report(const Report& report) {
  const Result blank;
  if (!report.comparison) {
    std::string text = header(record_of(blank, ""));
    for (const Result& result : report.results->cases) text += line(record_of(result, report.results->label));
    if (is_stopped(report)) {
      const Result whole_run{.name = "the whole run", .reason = std::string(kStoppedRun), .unit = ""};
      text += line(record_of(whole_run, report.results->label));
    }
    return text;
  }
  std::string text = header(record_of(CaseComparison{&blank}, ""));
  for (const RunComparison& run : report.comparison->runs) {
    for (const CaseComparison& compared : run.cases) text += line(record_of(compared, run.label));
  }
  return text;
}

}  // namespace tbench
