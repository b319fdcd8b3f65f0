#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"
#include "stats/latency.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A column, and how a case fills it.
struct CaseColumn {
  Column column;
  Cell (*cell)(const Result&);
};

Cell host_cell(const Result& result) { return {result.execution.host.value_or("")}; }

/// Only where it tells something: the CPU is the default.
Cell other_device_cell(const Result& result) {
  const Cell device = device_cell(result);
  return device.text.starts_with("cpu") ? Cell{} : device;
}

Cell max_error_cell(const Result& result) {
  const bool over = result.max_error && result.threshold && *result.max_error > *result.threshold;
  // Two decimals, so that a case just over its threshold does not read as on it.
  return percent_cell(result.max_error, 2, over ? tone_of(result.status) : Tone::plain);
}

/// Only where it tells something: a model is served by its latency, and a `limit` may ask for it.
template <size_t index>
Cell latency_cell(const Result& result) {
  const Percentile& percentile = kPercentiles[index];
  const std::optional<double> time = result.measurement.latency.value_or(Latency()).*percentile.member;
  const bool is_limited = result.params.has("limit") && result.params.mapping("limit").has(percentile.name);
  if (!time || !(is_limited || ((result.work.items || result.work.batch) && percentile.name != "p90"))) return {};
  return {value_text(*time, "us"), Tone::plain, time};
}

Cell item_rate_cell(const Result& result) {
  const std::optional<double> rate = per_second(result, result.work.batch);
  return rate ? Cell{number_text(*rate), Tone::plain, rate} : Cell{};
}

Cell set_aside_cell(const Result& result) {
  if (result.measurement.method != "quiet") return {};
  return percent_cell(result.measurement.set_aside, 0, Tone::faint);
}

Cell rate_cell(const Result& result) {
  constexpr double kComputeBoundFrom = 4;  // FLOPs for each byte; below it memory sets the pace on any device
  if (result.execution.bus_bandwidth) return scaled_cell(*result.execution.bus_bandwidth * 1e9, "B/s bus");
  if (result.work.flops.value_or(0) > kComputeBoundFrom * result.work.bytes.value_or(0)) {
    return scaled_cell(flops_per_second(result), "FLOP/s");
  }
  return scaled_cell(bytes_per_second(result), "B/s");
}

Cell cpu_time_cell(const Result& result) {
  const std::optional<double>& time = result.execution.cpu_time;
  if (!time || result.params.has("metric")) return {};
  return {value_text(*time, "us"), Tone::plain, time};
}

Cell command_memory_cell(const Result& result) {
  return cpu_time_cell(result).text.empty() ? Cell{} : scaled_cell(result.execution.peak_memory, "B");
}

bool has_other_reference(const Result& result) {
  return result.work.check.status == "ok" && result.work.check.against.value_or("float64") != "float64";
}

Cell check_cell(const Result& result) {
  const CheckReport& check = result.work.check;
  if (check.status == "wrong") return {"wrong", Tone::bad};
  if (check.conclusive == false) return {"unsure", Tone::doubtful};
  if (check.status == "unchecked") return {"unchecked", Tone::doubtful};
  if (has_other_reference(result)) return {"ok (" + *check.against + ")"};
  if (check.status == "ok") return {check.compared.value_or(1) < 1 ? "sampled" : "ok"};
  return was_measured(result) && !result.params.has("command") ? Cell{"off", Tone::doubtful} : Cell{};
}

Cell output_cell(const Result& result) {
  const std::vector<Shape>& shapes = result.work.output_shapes;
  if (shapes.empty()) return {};
  const std::string first = shape_text(shapes.front());
  return {shapes.size() == 1 ? first : fmt::format("{} +{} more", first, shapes.size() - 1)};
}

std::vector<std::string> rank_lines(const Result& result) {
  std::vector<std::string> lines;
  for (const RankResult& rank : result.execution.ranks) {
    const std::string value = rank.values.empty() ? "no value" : value_text(mean(rank.values), result.unit);
    lines.push_back(fmt::format("rank {} on {}, {}: {}", lines.size(), rank.host, rank.device, value));
  }
  return lines;
}

Table case_table(const Results& results, std::span<const CaseColumn> columns) {
  const CaseNames names(results);
  Table table{.columns = {{"case"}}};
  for (const CaseColumn& column : columns) table.columns.push_back(column.column);
  for (const Result& result : results.cases) {
    Row& row = table.rows.emplace_back();
    row.cells.push_back({names.name(result)});
    for (const CaseColumn& column : columns) row.cells.push_back(column.cell(result));
    row.details = rank_lines(result);
    row.cases = {&result};
    row.notable = result.best || tone_of(result.status) != Tone::good;
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace

Section results_section(const Results& results) {
  static const CaseColumn columns[] = {
      {{"host"}, host_cell},
      {{"status"}, status_cell},
      {{"best", false, "the winner of its sweep, among the rows within their limit"},
       [](const Result& result) { return result.best ? Cell{"best", Tone::good} : Cell{}; }},
      {{"average", true, "mean of the repeats: the time of one iteration, or the rate in the unit shown"},
       average_cell},
      {{"items/s", true, "the batch's items a second"}, item_rate_cell},
      {{"p50", true, "median time of single iterations, with nothing set aside"}, latency_cell<0>},
      {{"p90", true, "time that 90% of single iterations stayed under"}, latency_cell<1>},
      {{"p99", true, "time that 99% of single iterations stayed under"}, latency_cell<2>},
      {{"max error", true, "timing spread of the repeats, (max - min) / average; not a numerical error"},
       max_error_cell},
      {{"set aside", true, "share of the measurement that was disturbed by other programs, and left out"},
       set_aside_cell},
      {{"rate", true}, rate_cell},
      {{"roofline", true, "speed as a share of this machine's measured peak"},
       [](const Result& result) { return percent_cell(result.roofline, 0); }},
      {{"CPU time", true, "user and system time of one run"}, cpu_time_cell},
      {{"memory", true, "peak resident memory of the largest process"}, command_memory_cell},
      {{"check", false, "whether the output matches a float64 reference"}, check_cell},
      {{"device"}, other_device_cell},
      {{"kernel"}, kernel_cell},
  };
  Section section{.topic = Topic::cases, .table = case_table(results, columns)};
  if (std::ranges::any_of(results.cases, has_other_reference)) {
    std::ranges::find(section.table.columns, "check", &Column::title)->meaning =
        "whether the output matches the reference in brackets, or else one in float64";
  }
  return section;
}

Section plan_section(const Results& plan) {
  static const CaseColumn columns[] = {
      {{"host"}, host_cell},
      {{"status"}, status_cell},
      {{"output"}, output_cell},
      {{"FLOPs", true, "arithmetic of one iteration; a multiply-add counts as 2"},
       [](const Result& result) { return scaled_cell(result.work.flops, ""); }},
      {{"traffic", true, "bytes that one iteration reads and writes"},
       [](const Result& result) { return scaled_cell(result.work.bytes, "B"); }},
      {{"parameters", true},
       [](const Result& result) {
         const int64_t count = result.work.parameters.value_or(0);
         return count == 0 ? Cell{} : Cell{fmt::to_string(count), Tone::plain, count};
       }},
      {{"memory", true, "what the tensors and the workspace will take"},
       [](const Result& result) { return scaled_cell(result.work.planned_memory, "B"); }},
      {{"at most", true, "the rate that this machine's measured peaks allow"},
       [](const Result& result) {
         const std::optional<double>& rate = result.peak_rate;
         return rate ? Cell{value_text(*rate, result.work.rate_unit()), Tone::plain, rate} : Cell{};
       }},
      {{"device"}, device_cell},
      {{"kernel"}, kernel_cell},
  };
  Section section{.topic = Topic::cases, .table = case_table(plan, columns)};
  for (Row& row : section.table.rows) {
    if (row.cells[0].text != row.cases[0]->id) row.details = {row.cases[0]->id};
  }
  return section;
}

}  // namespace tbench
