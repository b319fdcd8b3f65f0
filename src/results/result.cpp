#include "results/result.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace tbench {
namespace {

bool has_positive_mean(const Measurement& measurement) {
  return !measurement.values.empty() && std::isfinite(mean(measurement.values)) && mean(measurement.values) > 0;
}

}  // namespace

std::span<const std::string_view> enum_names(Status) {
  static constexpr std::string_view kNames[] = {"pass",  "skipped", "fail",    "wrong",
                                                "error", "noisy",   "planned", "excluded"};
  return kNames;
}

std::span<const std::string_view> enum_names(Better) {
  static constexpr std::string_view kNames[] = {"lower", "higher"};
  return kNames;
}

std::span<const std::string_view> enum_names(Gate) {
  static constexpr std::string_view kNames[] = {"max_error", "limit", "regression", "outlier", "deviation", "drift"};
  return kNames;
}

std::string_view name_of(Status status) { return enum_names(status)[static_cast<size_t>(status)]; }

bool is_verdict(Status status) {
  return status == Status::pass || status == Status::fail || status == Status::noisy || status == Status::excluded;
}

bool was_measured(const Result& result) {
  return is_verdict(result.status) && result.average > 0 && has_positive_mean(result.measurement) &&
         std::ranges::all_of(result.retakes, has_positive_mean);
}

std::optional<double> seconds_per_iteration(const Result& result) {
  if (!result.average || !(*result.average > 0)) return std::nullopt;
  if (result.unit == "ns") return *result.average * 1e-9;
  if (result.unit == "us") return *result.average * 1e-6;
  if (result.unit == "ms") return *result.average * 1e-3;
  if (result.unit == "s") return result.average;
  if (result.unit == result.work.rate_unit() && result.work.items) {
    // The rate is of all ranks together, and the items of one.
    const size_t ranks = result.execution.ranks.empty() ? 1 : result.execution.ranks.size();
    return static_cast<double>(*result.work.items * ranks) / *result.average;
  }
  return std::nullopt;
}

std::string short_commit(std::string_view commit) { return std::string(commit.substr(0, 10)); }

std::string revision_text(const Revision& revision) {
  return short_commit(revision.commit) + (revision.subject.empty() ? "" : " \"" + revision.subject + '"') +
         (revision.dirty ? ", with uncommitted changes" : "");
}

bool is_plan(const Results& results) {
  return std::ranges::find(results.cases, Status::planned, &Result::status) != results.cases.end();
}

Params machine_of(const Results& results, const Result& result) {
  const std::optional<std::string>& host = result.execution.host;
  return host && results.hosts.has(*host) ? results.hosts.mapping(*host) : results.machine;
}

}  // namespace tbench
