#include "report/page/data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "base/json_fields.hpp"
#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/page/sweeps.hpp"
#include "report/printable.hpp"
#include "report/sections.hpp"

namespace tbench {
namespace {

/// Over all cases together: it bounds the page's size.
constexpr size_t kMostSamples = 400'000;

// The JSON is put together as text. For 10,000 cases a tree of it would take several times as long.
using Text = std::string;

Text string(std::string_view raw) { return json_text(printable(raw)); }

/// Six digits are more than a chart can show.
Text number(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{:.6g}", *value) : "null";
}

Text array(std::initializer_list<Text> items) {
  return fmt::format("[{}]", fmt::join(items.begin(), items.end(), ","));
}

Text list(auto&& items, auto&& text_of) {
  Text text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? "," : "").append(text_of(item));
  return text + ']';
}

Text object(std::initializer_list<std::pair<std::string_view, Text>> members) {
  Text text = "{";
  for (const auto& [key, value] : members)
    text.append(text.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
  return text + '}';
}

Text tone_text(Tone tone) {
  static constexpr std::string_view kNames[] = {"plain", "faint", "strong", "good", "doubtful", "bad"};
  return string(kNames[static_cast<size_t>(tone)]);
}

/// [text, tone, order], without what is at its default.
Text cell_json(const Cell& cell) {
  if (cell.order) return array({string(cell.text), tone_text(cell.tone), number(cell.order)});
  return cell.tone == Tone::plain ? array({string(cell.text)}) : array({string(cell.text), tone_text(cell.tone)});
}

Text note_json(const Note& note) {
  return object({{"tag", cell_json(note.tag)},
                 {"subject", string(note.subject)},
                 {"lines", list(printable_lines(note.text), string)},
                 {"commands", list(note.commands, string)}});
}

Text samples_text(const Samples& samples, size_t most) {
  const size_t count = std::min({samples.at.size(), samples.values.size(), samples.kept.size()});
  const size_t shown = std::min(count, most);
  const auto picks =
      std::views::iota(size_t{0}, shown) | std::views::transform([&](size_t i) { return i * count / shown; });
  return object({{"at", list(picks, [&](size_t i) { return number(samples.at[i]); })},
                 {"values", list(picks, [&](size_t i) { return number(samples.values[i]); })},
                 {"kept", list(picks, [&](size_t i) { return samples.kept[i] ? "1" : "0"; })}});
}

class PageData {
 public:
  explicit PageData(const Report& report) : report_(report) {
    if (report.comparison) {
      runs_.emplace_back(report.comparison->base_label, report.comparison->base);
      for (const RunComparison& run : report.comparison->runs) runs_.emplace_back(run.label, run.results);
    } else {
      runs_.emplace_back(report.results->label, report.results);
    }
    for (const Results* results : runs_ | std::views::values) {
      for (const Result& result : results->cases) numbers_.emplace(&result, numbers_.size());
    }
  }

  Text text(const Document& document) const {
    const auto shown = [](const Section& section) { return section.topic != Topic::nodes; };
    return object({{"tone", tone_text(document.verdict.tone)},
                   {"threshold",
                    number(report_.comparison ? std::optional(report_.comparison->options.threshold) : std::nullopt)},
                   {"sections", list(document.sections | std::views::filter(shown),
                                     [&](const Section& section) { return section_text(section); })},
                   {"speedups", speedups_text()},
                   {"runs", list(runs_, [&](const Run& run) { return run_text(run); })}});
  }

 private:
  using Run = std::pair<std::string, const Results*>;

  /// Cases are numbered through all runs.
  Text case_number(const Result* result) const { return fmt::to_string(numbers_.at(result)); }

  Text row_text(const Row& row) const {
    return object({{"cells", list(row.cells, cell_json)},
                   {"details", list(row.details, string)},
                   {"cases", list(row.cases, [&](const Result* result) { return case_number(result); })}});
  }

  Text section_text(const Section& section) const {
    static constexpr std::string_view kTopics[] = {"cases", "nodes", "versus", "comparison", "differences", "notes"};
    const auto column_text = [](const Column& column) {
      return array({string(column.title), fmt::to_string(column.numeric)});
    };
    return object({{"topic", string(kTopics[static_cast<size_t>(section.topic)])},
                   {"title", string(section.title)},
                   {"columns", list(section.table.columns, column_text)},
                   {"rows", list(section.table.rows, [&](const Row& row) { return row_text(row); })},
                   {"total", list(section.table.total, cell_json)},
                   {"notes", list(section.notes, note_json)}});
  }

  Text case_text(const Result& result, const std::string& title) const {
    const auto entry_text = [](const ProfileEntry& entry) {
      return array({string(entry.node), number(entry.time), string(entry.kernel)});
    };
    const Latency latency = result.measurement.latency.value_or(Latency());
    return object(
        {{"name", string(title)},
         {"id", string(result.id)},
         {"status", cell_json(status_cell(result))},
         {"unit", string(result.unit)},
         {"average", number(result.average)},
         {"values", list(result.measurement.values, number)},
         {"plainAverage", number(result.measurement.plain_average)},
         {"latency", array({number(latency.p50), number(latency.p90), number(latency.p99)})},
         {"setAside", number(result.measurement.set_aside)},
         {"threads", number(result.work.threads)},
         {"kernel", string(kernel_cell(result).text)},
         {"onCpu", fmt::to_string(device_cell(result).text.starts_with("cpu"))},
         {"flopRate", number(flops_per_second(result))},
         {"byteRate", number(bytes_per_second(result))},
         {"neededFlopRate", number(per_second(result, result.work.needed_flops))},
         {"neededByteRate", number(per_second(result, result.work.needed_bytes))},
         {"command", string(result.reproduce.empty() ? "" : reproduce_command(result))},
         {"samples", samples_text(result.measurement.samples, kMostSamples / numbers_.size())},
         {"profile", list(result.work.profile, entry_text)},
         {"placement", result.work.placement.size() > 1 ? section_text(placement_section(result, title)) : "null"}});
  }

  Text sweep_text(const Sweep& sweep) const {
    const auto point_text = [&](const auto& point) { return array({number(point.first), case_number(point.second)}); };
    const auto curve_text = [&](const Curve& curve) {
      return object({{"label", string(curve.label)}, {"points", list(curve.points, point_text)}});
    };
    return object(
        {{"subject", string(sweep.subject)}, {"axis", string(sweep.axis)}, {"curves", list(sweep.curves, curve_text)}});
  }

  Text run_text(const Run& run) const {
    const auto& [label, results] = run;
    const CaseNames names(*results);
    return object({{"label", string(label)},
                   {"machine", json_text(results->machine.json())},
                   {"sweeps", list(sweeps_of(*results), [&](const Sweep& sweep) { return sweep_text(sweep); })},
                   {"cases", list(results->cases,
                                  [&](const Result& result) { return case_text(result, names.title(result)); })}});
  }

  /// [case, ratio, low, high, tone]: against the base where there is one, and otherwise those of `versus`.
  Text speedups_text() const {
    std::vector<Text> entries;
    const auto add = [&](const Result* result, const Speedup& speedup, Tone tone) {
      entries.push_back(array(
          {case_number(result), number(speedup.ratio), number(speedup.low), number(speedup.high), tone_text(tone)}));
    };
    if (report_.comparison) {
      for (const RunComparison& run : report_.comparison->runs) {
        for (const CaseComparison& compared : run.cases) {
          if (compared.speedup) add(compared.after, *compared.speedup, tone_of(compared.verdict));
        }
      }
    } else {
      for (const Result& result : report_.results->cases) {
        if (is_rival(result)) add(&result, *result.speedup, versus_tone(result));
      }
    }
    return list(entries, std::identity{});
  }

  const Report& report_;
  std::vector<Run> runs_;
  std::unordered_map<const Result*, size_t> numbers_;
};

}  // namespace

std::string page_data(const Report& report, const Document& document) { return PageData(report).text(document); }

}  // namespace tbench
