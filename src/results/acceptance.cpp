#include "results/acceptance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "results/matching.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

using HostCases = std::vector<const Result*>;

/// A case that could not run, or that noise spoilt, says nothing against the machine.
Decision decision_by(const Result* result) {
  if (result->status == Status::fail || result->status == Status::wrong) return Decision::rejected;
  // An error with a gate ended a burn-in that had already failed.
  if (result->status == Status::error && (result->gate || result->reason.value_or("").starts_with(kUnmetRequirement)))
    return Decision::rejected;
  return result->status == Status::error || result->status == Status::noisy ? Decision::undecided : Decision::accepted;
}

bool decides(const Result& result) { return result.params.has("accept") && result.params.json()["accept"] == true; }

/// Of the standard's deciding cases, those that the run does not have.
HostCases cases_lacking(const Results& results, const Results& standard, std::span<const std::string> ignore) {
  HostCases lacking;
  try {
    for (const CaseComparison& pair : match_cases(standard, results, ignore)) {
      if (pair.after == nullptr && decides(*pair.before)) lacking.push_back(pair.before);
    }
  } catch (const UsageError&) {
    for (const Result& result : standard.cases) lacking.push_back(&result);
  }
  return lacking;
}

void decide(Acceptance& host, const HostCases& cases, const HostCases& lacking, bool is_complete) {
  const auto passed = std::ranges::count(cases, Status::pass, &Result::status);
  const auto gravest = std::ranges::max_element(cases, {}, decision_by);
  if (gravest != cases.end() && decision_by(*gravest) != Decision::accepted) {
    host.decision = decision_by(*gravest);
    const auto more = std::ranges::count(cases, host.decision, decision_by) - 1;
    const std::string reason = (*gravest)->reason.value_or(std::string(name_of((*gravest)->status)));
    host.reason = fmt::format("{}{}: {}", (*gravest)->name, more > 0 ? fmt::format(" and {} more", more) : "",
                              reason.substr(0, std::min(reason.find('\n'), reason.find("; also, "))));
  } else if (!is_complete || passed == 0) {
    host.reason = is_complete ? "nothing was measured" : "not every case has run";
  } else if (!lacking.empty()) {
    host.reason = lacking.front()->name + ": the baseline has this case, and this run does not";
  } else {
    host.decision = Decision::accepted;
    host.reason = count_text(passed, "case") + " passed";
    int64_t failed_laps = 0;
    for (const Result* result : cases) failed_laps += std::ranges::count(result->laps, Status::fail, &Lap::status);
    if (failed_laps > 0) host.reason += fmt::format(", but not in {}", count_text(failed_laps, "lap"));
  }
}

Acceptance described_host(const std::string& name, const Params& machine) {
  const auto text = [&](std::string_view key) { return machine.is_text(key) ? machine.text(key) : ""; };
  const auto number = [&](std::string_view key) {
    return machine.has(key) && machine.json()[key].is_number() ? std::optional(machine.number(key)) : std::nullopt;
  };
  return {.host = name.empty() ? text("hostname") : name,
          .cpu = text("cpu"),
          .cores = number("cores"),
          .memory = number("memory")};
}

}  // namespace

std::span<const std::string_view> enum_names(Decision) {
  static constexpr std::string_view kNames[] = {"accepted", "undecided", "rejected"};
  return kNames;
}

std::vector<Acceptance> acceptance_of(const Results& results, const Results* standard,
                                      std::span<const std::string> ignore) {
  HostCases deciding;
  for (const Result& result : results.cases) {
    if (decides(result)) deciding.push_back(&result);
  }
  if (deciding.empty() || is_plan(results)) return {};

  const HostCases lacking = standard && results.complete ? cases_lacking(results, *standard, ignore) : HostCases();
  std::vector<std::string> names = results.hosts.keys();
  if (names.empty()) names.emplace_back();
  std::vector<Acceptance> hosts;
  for (const std::string& name : names) {
    const auto own = [&](HostCases cases) {
      std::erase_if(cases, [&](const Result* result) { return result->execution.host.value_or(name) != name; });
      return cases;
    };
    const bool is_described = results.hosts.has(name) && results.hosts.json()[name].is_object();
    hosts.push_back(described_host(name, is_described ? results.hosts.mapping(name) : results.machine));
    decide(hosts.back(), own(deciding), own(lacking), results.complete);
  }
  std::ranges::stable_sort(hosts, std::greater(), &Acceptance::decision);
  return hosts;
}

}  // namespace tbench
