#include "report/page/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "base/json.hpp"
#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/page/sweeps.hpp"
#include "report/printable.hpp"
#include "report/sections.hpp"

namespace tbench {
namespace {

/// Over all cases together: it bounds the page's size.
constexpr size_t kMostSamples = 400'000;

Json string(std::string_view raw) { return printable(raw); }

/// Six digits are more than a chart can show.
Json number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return nullptr;
  const std::string digits = fmt::format("{:.6g}", *value);
  std::from_chars(digits.data(), digits.data() + digits.size(), *value);
  return *value;
}

Json list(auto&& items, auto&& json_of) {
  Json all = Json::array();
  for (const auto& item : items) all.push_back(json_of(item));
  return all;
}

Json tone_json(Tone tone) { return string(name_of(tone)); }

/// [text, tone, order], without what is at its default.
Json cell_json(const Cell& cell) {
  if (cell.order) return Json::array({string(cell.text), tone_json(cell.tone), number(cell.order)});
  return cell.tone == Tone::plain ? Json::array({string(cell.text)})
                                  : Json::array({string(cell.text), tone_json(cell.tone)});
}

Json note_json(const Note& note) {
  return Json::object({{"tag", cell_json(note.tag)},
                       {"subject", string(note.subject)},
                       {"lines", list(printable_lines(note.text), string)}});
}

Json samples_json(const Samples& samples, size_t most) {
  const size_t count = std::min({samples.at.size(), samples.values.size(), samples.kept.size()});
  const size_t shown = std::min(count, most);
  const auto picks =
      std::views::iota(size_t{0}, shown) | std::views::transform([&](size_t i) { return i * count / shown; });
  return Json::object({{"at", list(picks, [&](size_t i) { return number(samples.at[i]); })},
                       {"values", list(picks, [&](size_t i) { return number(samples.values[i]); })},
                       {"kept", list(picks, [&](size_t i) { return samples.kept[i] ? 1 : 0; })}});
}

Json trends_json(const History& history) {
  const auto run_json = [](const RunReadings& run) {
    return Json::object(
        {{"title", string(run_title(run))}, {"tick", string(run_tag(run))}, {"time", string(run.heading.started)}});
  };
  const auto point_json = [](const Trend::Point& point) {
    return Json::array({point.run, number(point.value), number(point.level), point.counts ? 1 : 0});
  };
  const auto trend_json = [&](const Trend& trend) {
    const auto mark_json = [&](const TrendChange& change) {
      const Tone tone = !trend.better ? Tone::plain : change.speedup.ratio < 1 ? Tone::bad : Tone::good;
      return Json::object({{"first", change.first},
                           {"last", change.last},
                           {"tone", tone_json(tone)},
                           {"line", string(change_line(history, trend, change))},
                           {"causes", list(change.causes, string)}});
    };
    return Json::object({{"id", string(trend.id)},
                         {"machine", string(history.machines.size() > 1 ? history.machines[trend.machine] : "")},
                         {"unit", string(trend.unit)},
                         {"points", list(trend.points, point_json)},
                         {"changes", list(trend.changes, mark_json)}});
  };
  return Json::object({{"runs", list(history.runs, run_json)}, {"trends", list(history.trends, trend_json)}});
}

class PageData {
 public:
  explicit PageData(const Report& report) : report_(report) {
    if (report.comparison) {
      runs_.emplace_back(report.comparison->base_label, report.comparison->base);
      for (const RunComparison& run : report.comparison->runs) runs_.emplace_back(run.label, run.results);
    } else if (report.results) {
      runs_.emplace_back(report.results->label, report.results);
    }
    for (const Results* results : runs_ | std::views::values) {
      for (const Result& result : results->cases) numbers_.emplace(&result, numbers_.size());
    }
  }

  Json json(const Document& document) const {
    // The page shows a case's nodes and its command line when the case is picked, and has the answer already.
    const auto shown = [](const Section& section) {
      return section.topic != Topic::nodes && section.topic != Topic::commands && section.topic != Topic::answer;
    };
    return Json::object({{"threshold", number(report_.comparison ? std::optional(report_.comparison->options.threshold)
                                                                 : std::nullopt)},
                         {"sections", list(document.sections | std::views::filter(shown),
                                           [&](const Section& section) { return section_json(section); })},
                         {"speedups", speedups_json()},
                         {"history", report_.history ? trends_json(*report_.history) : Json()},
                         {"runs", list(runs_, [&](const Run& run) { return run_json(run); })}});
  }

 private:
  using Run = std::pair<std::string, const Results*>;

  /// Cases are numbered through all runs.
  Json case_number(const Result* result) const { return Json(numbers_.at(result)); }

  Json row_json(const Row& row) const {
    return Json::object({{"cells", list(row.cells, cell_json)},
                         {"details", list(row.details, string)},
                         {"cases", list(row.cases, [&](const Result* result) { return case_number(result); })}});
  }

  Json section_json(const Section& section) const {
    static constexpr std::string_view kTopics[] = {"cases", "nodes",   "versus",   "comparison", "differences",
                                                   "notes", "history", "commands", "answer",     "laps"};
    const auto column_json = [](const Column& column) {
      return Json::array({string(column.title), Json(column.numeric), string(column.meaning)});
    };
    return Json::object({{"topic", string(kTopics[static_cast<size_t>(section.topic)])},
                         {"title", string(section.title)},
                         {"columns", list(section.table.columns, column_json)},
                         {"rows", list(section.table.rows, [&](const Row& row) { return row_json(row); })},
                         {"total", list(section.table.total, cell_json)},
                         {"notes", list(section.notes, note_json)}});
  }

  Json case_json(const Result& result, const std::string& title) const {
    const auto entry_json = [](const ProfileEntry& entry) {
      return Json::array({string(entry.node), number(entry.time), string(entry.kernel)});
    };
    const auto lap_json = [](const Lap& lap) {
      return Json::array({number(lap.at), number(lap.average), number(lap.clock)});
    };
    const Latency latency = result.measurement.latency.value_or(Latency());
    return Json::object(
        {{"name", string(title)},
         {"id", string(result.id)},
         {"status", cell_json(status_cell(result))},
         {"unit", string(result.unit)},
         {"average", number(result.average)},
         {"values", list(result.measurement.values, number)},
         {"plainAverage", number(result.measurement.plain_average)},
         {"latency", Json::array({number(latency.p50), number(latency.p90), number(latency.p99)})},
         {"setAside", number(result.measurement.set_aside)},
         {"threads", number(result.work.threads)},
         {"kernel", string(kernel_cell(result).text)},
         {"onCpu", Json(device_cell(result).text.starts_with("cpu"))},
         {"flopRate", number(flops_per_second(result))},
         {"byteRate", number(bytes_per_second(result))},
         {"neededFlopRate", number(per_second(result, result.work.needed_flops))},
         {"neededByteRate", number(per_second(result, result.work.needed_bytes))},
         {"command", string(result.reproduce.empty() ? "" : reproduce_command(result))},
         {"samples", samples_json(result.measurement.samples, kMostSamples / numbers_.size())},
         {"higherIsBetter", Json(result.better == Better::higher)},
         {"laps", list(result.laps, lap_json)},
         {"profile", list(result.work.profile, entry_json)},
         {"placement", result.work.placement.size() > 1 ? section_json(placement_section(result, title)) : Json()}});
  }

  Json sweep_json(const Sweep& sweep) const {
    const auto point_json = [&](const auto& point) {
      return Json::array({number(point.first), case_number(point.second)});
    };
    const auto curve_json = [&](const Curve& curve) {
      return Json::object({{"label", string(curve.label)}, {"points", list(curve.points, point_json)}});
    };
    return Json::object(
        {{"subject", string(sweep.subject)}, {"axis", string(sweep.axis)}, {"curves", list(sweep.curves, curve_json)}});
  }

  Json run_json(const Run& run) const {
    const auto& [label, results] = run;
    const CaseNames names(*results);
    return Json::object({{"label", string(label)},
                         {"machine", results->machine.json()},
                         {"sweeps", list(sweeps_of(*results), [&](const Sweep& sweep) { return sweep_json(sweep); })},
                         {"cases", list(results->cases, [&](const Result& result) {
                            return case_json(result, names.title(result));
                          })}});
  }

  /// [case, ratio, low, high, tone]: against the base where there is one, and otherwise those of `versus`.
  Json speedups_json() const {
    Json entries = Json::array();
    const auto add = [&](const Result* result, const Speedup& speedup, Tone tone) {
      entries.push_back(Json::array(
          {case_number(result), number(speedup.ratio), number(speedup.low), number(speedup.high), tone_json(tone)}));
    };
    if (report_.comparison) {
      for (const RunComparison& run : report_.comparison->runs) {
        for (const CaseComparison& compared : run.cases) {
          if (compared.speedup) add(compared.after, *compared.speedup, tone_of(compared.verdict));
        }
      }
    } else if (report_.results) {
      for (const Result& result : report_.results->cases) {
        if (is_rival(result)) add(&result, *result.speedup, versus_tone(result));
      }
    }
    return entries;
  }

  const Report& report_;
  std::vector<Run> runs_;
  std::unordered_map<const Result*, size_t> numbers_;
};

}  // namespace

std::string page_data(const Report& report, const Document& document) {
  return json_text(PageData(report).json(document));
}

}  // namespace tbench
