#include "run/burn_in.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "results/drift.hpp"
#include "results/units.hpp"
#include "stats/disturbance.hpp"

namespace tbench {

void LapRecord::add(Result lap, double at) {
  if (broken_) return;
  if (!was_measured(lap)) {
    if (!laps_.empty()) lap.reason = fmt::format("after {}: {}", clock_text(at), lap.reason.value_or(""));
    broken_ = std::move(lap);
    return;
  }
  const Evidence evidence = mean_evidence(lap.measurement.evidence);
  if (laps_.empty()) first_evidence_ = evidence;
  Disturbance disturbance = disturbance_between(evidence, first_evidence_);
  disturbance.clock = 1;  // a falling clock is what a burn-in looks for, and no excuse
  laps_.push_back({at, *lap.average, lap.status, evidence.clock, disturbance.total()});
  const Status status = lap.status;
  latest_[status] = std::move(lap);
}

Result LapRecord::summary() const {
  if (!broken_) return summary_of_laps();
  Result result = *broken_;
  result.laps = laps_;
  if (laps_.empty() || result.status != Status::error) return result;
  if (const Result before = summary_of_laps(); before.status == Status::fail) {
    result.gate = before.gate;
    result.reason = fmt::format("{}; also, {}", before.reason.value_or(""), result.reason.value_or(""));
  }
  return result;
}

Result LapRecord::summary_of_laps() const {
  const auto count = [&](Status status) { return std::ranges::count(laps_, status, &Lap::status); };
  const auto usual = std::ranges::max_element(
      latest_, {}, [&](const auto& entry) { return std::pair(count(entry.first), entry.first == Status::fail); });
  Result result = usual->second;
  result.laps = laps_;
  if (result.status != Status::fail && latest_.contains(Status::fail)) {
    result.warnings.push_back(fmt::format("it failed in {} of {} laps; in the last of those, {}", count(Status::fail),
                                          laps_.size(), latest_.at(Status::fail).reason.value_or("")));
  }
  gate_drift(result);
  return result;
}

BurnIn::BurnIn(std::span<const Case> cases, Seconds length, ResultCollector& collector)
    : length_(length), collector_(collector) {
  for (size_t number = 0; number < cases.size(); ++number) numbers_[cases[number].id] = number;
}

bool BurnIn::start_lap() {
  const bool has_work =
      std::ranges::any_of(records_, [](const auto& entry) { return entry.second.is_worth_repeating(); });
  if (laps_ > 0 && (elapsed() >= length_ || !has_work)) return false;
  ++laps_;
  return true;
}

void BurnIn::take(std::span<const Result> results) {
  for (size_t site = 0; site < results.size(); ++site) {
    const ResultCollector::Place place{numbers_.at(results[site].id), site};
    LapRecord& record = records_[place];
    record.add(results[site], elapsed().count());
    collector_.enter(place, record.summary());
  }
}

}  // namespace tbench
