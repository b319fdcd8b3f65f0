#include "results/history/history.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/direction.hpp"
#include "base/error.hpp"
#include "results/causes.hpp"
#include "results/differences.hpp"
#include "results/units.hpp"
#include "stats/change_points.hpp"
#include "stats/disturbance.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A disturbance is the most that the machine can have done. This share of it counts as a standard error.
constexpr double kErrorOfADisturbance = 0.5;
/// A run is set aside if it was disturbed by this much more than the calm ones, which are this share of all.
constexpr double kBearableDisturbance = 0.03;
constexpr double kCalmShare = 0.2;
/// The probes miss some interference. It is likely where this share more of a run's cases were disturbed.
constexpr double kSuspectShare = 0.2;
constexpr double kErrorsInAnInterval = 1.96;

/// Where a case stands in a run.
struct Sighting {
  size_t run, number;
  const CaseReading* reading;
  double disturbed_share;  ///< of the cases of its run
};

Params machine_in(const RunReadings& run, const std::optional<std::string>& host) {
  return machine_of(run.heading, {.execution = {.host = host}});
}

std::string machine_name(const Params& machine) {
  std::vector<std::string> parts;
  for (const char* key : {"cpu", "isa"}) {
    if (machine.is_text(key)) parts.push_back(machine.text(key));
  }
  if (const Json threads = machine.json().value("threads", Json());
      threads.is_number() && threads >= 1 && threads < 1e9)
    parts.push_back(count_text(threads, "thread"));
  if (const Json quota = machine.json().value("cpu_quota", Json()); quota.is_number())
    parts.push_back("a CPU quota of " + quota.dump());
  return parts.empty() ? "an unknown machine" : fmt::format("{}", fmt::join(parts, ", "));
}

size_t kind_of(const Params& machine, std::vector<Params>& kinds) {
  const auto known = std::ranges::find_if(
      kinds, [&](const Params& kind) { return machine_differences(kind, machine, Likeness::kind).empty(); });
  if (known != kinds.end()) return known - kinds.begin();
  kinds.push_back(machine);
  return kinds.size() - 1;
}

/// The clock and the pace of memory that the case mostly met.
Evidence usual_conditions(std::span<const Sighting> sightings) {
  Evidence usual;
  for (const auto member : {&Evidence::clock, &Evidence::memory_pass}) {
    std::vector<double> readings;
    for (const Sighting& one : sightings) {
      if (const std::optional<double> reading = one.reading->evidence.*member) readings.push_back(*reading);
    }
    if (!readings.empty()) usual.*member = median(std::move(readings));
  }
  return usual;
}

/// The logarithm of the most that other programs can have slowed it. The clock and the memory are treated apart.
double interference_in(const CaseReading& reading) {
  const Disturbance by = disturbance_between(reading.evidence, {});
  return std::log(by.lost_cpu * by.shared_core * by.unseen * by.shared_gpu);
}

double disturbed_share_of(const RunReadings& run) {
  const auto is_disturbed = [](const CaseReading& one) { return interference_in(one) > kBearableDisturbance; };
  return std::ranges::count_if(run.cases, is_disturbed) / static_cast<double>(std::max<size_t>(run.cases.size(), 1));
}

/// The logarithms of the times, or of what stands for them, at the usual clock. `sign` is -1 for a rate.
std::vector<SeriesPoint> series_of(std::span<const Sighting> measured, std::span<const Trend::Point> points,
                                   double sign) {
  std::vector<double> interference, shares;
  for (const Sighting& one : measured) {
    interference.push_back(interference_in(*one.reading));
    shares.push_back(one.disturbed_share);
  }
  const double most_interference = quantile(interference, kCalmShare) + kBearableDisturbance;
  const double most_share = quantile(shares, kCalmShare) + kSuspectShare;
  const Evidence usual = usual_conditions(measured);
  std::vector<SeriesPoint> series;
  for (size_t i = 0; i < measured.size(); ++i) {
    const CaseReading& reading = *measured[i].reading;
    const Evidence& met = reading.evidence;
    const double by_clock = met.clock ? std::log(*usual.clock / *met.clock) : 0;
    // How much of a command's time follows the clock is not known.
    const double known = reading.is_command ? 0 : (1 - met.memory_share) * by_clock;
    const double by_memory = met.memory_pass ? met.memory_share * std::log(*met.memory_pass / *usual.memory_pass) : 0;
    const double doubt = interference[i] + std::abs(by_clock - known) + 2 * std::abs(by_memory);
    series.push_back({sign * std::log(points[i].value) - known,
                      std::hypot(reading.spread, kErrorOfADisturbance * doubt),
                      interference[i] > most_interference ? Trust::disturbed
                      : shares[i] > most_share            ? Trust::suspect
                                                          : Trust::calm});
  }
  return series;
}

std::vector<std::string> causes_between(const std::vector<RunReadings>& runs, const Sighting& from,
                                        const Sighting& to) {
  const Result before = read_case(runs[from.run].file, from.number), after = read_case(runs[to.run].file, to.number);
  std::vector<std::string> causes;
  for (const Difference& difference : machine_differences(
           machine_of(runs[from.run].heading, before), machine_of(runs[to.run].heading, after), Likeness::everything)) {
    // Hosted runners get a new name for each job.
    if (difference.what != "host name") causes.push_back(differences_text({&difference, 1}));
  }
  if (before.measurement.method != after.measurement.method)
    causes.push_back(fmt::format("method: {} -> {}", before.measurement.method, after.measurement.method));
  std::ranges::move(causes_of_change(before, after), std::back_inserter(causes));
  return causes;
}

void find_changes(Trend& trend, const std::vector<RunReadings>& runs, std::span<const Sighting> measured,
                  double least_change) {
  const auto is_old = [](const Sighting& one) { return one.reading->is_of_version_1; };
  const bool by_percentiles = std::ranges::any_of(measured, is_old);
  if (by_percentiles && !std::ranges::all_of(measured, is_old))
    trend.notes.emplace_back("some runs are from tbench 1.0.0, so all are shown by their tenth percentiles");
  for (const Sighting& one : measured) {
    const CaseReading& reading = *one.reading;
    trend.points.push_back(
        {one.run, by_percentiles ? reading.tenth_percentile.value_or(reading.average) : reading.average});
  }
  const double sign = trend.better == Better::higher ? -1 : 1;
  const std::vector<SeriesPoint> series = series_of(measured, trend.points, sign);
  const LevelChanges found = find_level_changes(series, std::log1p(least_change));
  for (size_t i = 0; i < measured.size(); ++i) {
    trend.points[i].at_usual_clock = std::exp(sign * series[i].value);
    trend.points[i].level = std::exp(sign * found.levels[i]);
    trend.points[i].counts = found.counts[i];
  }
  for (const auto& [before, first, last, size, error, is_creep] : found.changes) {
    const double reach = kErrorsInAnInterval * error;
    trend.changes.push_back({before,
                             first,
                             last,
                             is_creep,
                             {std::exp(-size), std::exp(-size - reach), std::exp(-size + reach)},
                             causes_between(runs, measured[before], measured[last])});
  }
  if (!trend.better && !trend.changes.empty()) trend.notes.emplace_back(kUnknownDirection);
  if (found.unsettled == 0) return;
  trend.notes.push_back(fmt::format("unsettled since {}, and last at {}; a step takes three undisturbed runs",
                                    run_title(runs[trend.points[measured.size() - found.unsettled].run]),
                                    value_text(trend.points.back().value, trend.unit)));
}

Trend trend_of(const std::vector<RunReadings>& runs, std::vector<Sighting> sightings, double least_change) {
  const CaseReading& newest = *sightings.back().reading;
  Trend trend{.id = newest.id, .name = newest.name.empty() ? newest.id : newest.name, .host = newest.host};
  const auto is_measured = [](const Sighting& one) { return one.reading->is_measured; };
  const auto failing = std::ranges::find_if(sightings.rbegin(), sightings.rend(), is_measured).base();
  if (failing != sightings.end()) {
    trend.notes.push_back(fmt::format("not measured from {} on; its status is now `{}`", run_title(runs[failing->run]),
                                      name_of(newest.status)));
  }
  std::erase_if(sightings, std::not_fn(is_measured));
  if (sightings.empty()) return trend;
  trend.unit = sightings.back().reading->unit;
  trend.better = read_case(runs[sightings.back().run].file, sightings.back().number).better;
  if (const size_t others =
          std::erase_if(sightings, [&](const Sighting& one) { return one.reading->unit != trend.unit; }))
    trend.notes.push_back(fmt::format("left out: {} in another unit", count_text(others, "run")));
  find_changes(trend, runs, sightings, least_change);
  return trend;
}

/// The worst change comes first, and a case without any last.
auto rank_of(const Trend& trend) {
  const double worst =
      trend.changes.empty()
          ? INFINITY
          : std::ranges::min(trend.changes, {}, [](const TrendChange& one) { return one.speedup.ratio; }).speedup.ratio;
  return std::pair(trend.machine, worst);
}

}  // namespace

std::string run_title(const RunReadings& run) {
  return run.heading.revision ? revision_text(*run.heading.revision) : run.file;
}

History history_of(std::vector<RunReadings> runs, double least_change,
                   const std::function<bool(const std::string&, const std::string&)>& selects) {
  std::vector<Params> kinds;
  std::map<std::tuple<size_t, std::string_view, std::optional<std::string>>, size_t> places;
  std::vector<std::pair<size_t, std::vector<Sighting>>> cases;  // each with its kind of machine
  for (size_t run = 0; run < runs.size(); ++run) {
    std::map<std::optional<std::string>, size_t> kind_of_host;
    const double disturbed_share = disturbed_share_of(runs[run]);
    for (size_t number = 0; number < runs[run].cases.size(); ++number) {
      const CaseReading& reading = runs[run].cases[number];
      const auto [kind, is_new_host] = kind_of_host.try_emplace(reading.host);
      if (is_new_host) kind->second = kind_of(machine_in(runs[run], reading.host), kinds);
      const auto [place, is_new] = places.try_emplace({kind->second, reading.id, reading.host}, cases.size());
      if (is_new) cases.emplace_back().first = kind->second;
      cases[place->second].second.push_back({run, number, &reading, disturbed_share});
    }
  }

  History history{.least_change = least_change};
  std::ranges::transform(kinds, std::back_inserter(history.machines), machine_name);
  for (auto& [kind, sightings] : cases) {
    const CaseReading& newest = *sightings.back().reading;
    if (selects(newest.name, newest.id))
      history.trends.emplace_back(trend_of(runs, std::move(sightings), least_change)).machine = kind;
  }
  if (history.trends.empty())
    throw UsageError("{}", cases.empty() ? "these runs have no case" : "no case of these runs matches --filter");
  std::ranges::stable_sort(history.trends, {}, rank_of);
  for (RunReadings& run : runs) run.cases = {};
  history.runs = std::move(runs);
  return history;
}

}  // namespace tbench
