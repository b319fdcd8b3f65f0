#include "run/supervisor/supervisor.hpp"

#include <algorithm>
#include <map>

#include "results/verdict_limit.hpp"
#include "run/supervisor/at_once.hpp"
#include "run/supervisor/group.hpp"
#include "run/supervisor/input_files.hpp"
#include "run/supervisor/interrupts.hpp"
#include "run/supervisor/outliers.hpp"

namespace tbench {
namespace {

bool is_one_job(const Case& one) { return one.params.text("scope") == "cluster"; }

/// How many results a case has.
size_t site_count(const Case& one, std::span<const Host> hosts) { return is_one_job(one) ? 1 : hosts.size(); }

std::map<std::string, std::string> algorithms_in(const Results& run, const std::string& id, const std::string& host) {
  std::map<std::string, std::string> by_node;
  const auto same = std::ranges::find_if(
      run.cases, [&](const Result& result) { return result.id == id && result.execution.host.value_or("") == host; });
  if (same == run.cases.end()) return by_node;
  for (const Placement& placed : same->work.placement) {
    if (placed.algorithm) by_node[placed.node] = *placed.algorithm;
  }
  return by_node;
}

/// Runs a group on one host, or as one job of all `hosts`.
std::vector<Result> run_at_site(std::span<const Case> cases, const std::vector<size_t>& group, std::span<Host> hosts,
                                const CaseSettings& common) {
  const std::string host = is_one_job(cases[group[0]]) ? "" : hosts[0].name;
  std::vector<const Case*> members;
  std::vector<CaseSettings> settings;
  std::vector<InputWatch> watches;
  for (const size_t number : group) {
    members.push_back(&cases[number]);
    watches.emplace_back(cases[number].params);
    settings.push_back(common);
    if (common.baseline != nullptr)
      settings.back().algorithms = algorithms_in(*common.baseline, cases[number].id, host);
    if (!common.tensor_folder.empty())
      settings.back().tensor_folder /= std::filesystem::path(std::to_string(number)) / host;
  }
  std::vector<Result> results = run_group(members, hosts, settings);
  for (size_t member = 0; member < results.size(); ++member) {
    Execution& execution = results[member].execution;
    if (!host.empty()) execution.host = host;
    execution.input_files = watches[member].inputs();
  }
  return results;
}

/// Where `results` hold an error, finds out whether a host was lost, and says so in them.
void blame_lost_hosts(std::span<Result> results, std::span<Host> hosts) {
  const auto has_error = [](const Result& result) { return result.status == Status::error; };
  if (std::ranges::none_of(results, has_error) ||
      std::ranges::any_of(hosts, [](const Host& host) { return host.unreachable.has_value(); }))
    return;
  at_once(hosts.size(), [&](size_t host) { check_reachable(hosts[host]); });
  for (const Host& host : hosts) {
    for (Result& result : results) {
      if (host.unreachable && has_error(result)) result.reason = "host " + host.name + " was lost; " + *result.reason;
    }
  }
}

void hold_to_one_thread(Result& result, ResultCollector::Place place, std::span<const Host> hosts,
                        const ResultCollector& collector) {
  if (!has_scaling_limit(result)) return;
  int64_t cores = 0;
  for (const Host& host : hosts) cores += usable_cores_of(host.machine);
  gate_scaling(result,
               collector.last_before(place, [&](const Result& other) { return is_one_thread_of(other, result); }),
               cores);
}

void run_everywhere(std::span<const Case> cases, const std::vector<size_t>& group, std::span<Host> hosts,
                    const CaseSettings& settings, ResultCollector& collector, const RunListener& listener) {
  const Case& first = cases[group[0]];
  const size_t sites = site_count(first, hosts);
  std::vector<std::vector<Result>> by_member(group.size(), std::vector<Result>(sites));
  at_once(sites, [&](size_t site) {
    const std::span<Host> used = is_one_job(first) ? hosts : hosts.subspan(site, 1);
    std::vector<Result> results = run_at_site(cases, group, used, settings);
    blame_lost_hosts(results, used);
    for (size_t member = 0; member < group.size(); ++member) {
      hold_to_one_thread(results[member], {group[member], site}, used, collector);
      collector.enter({group[member], site}, results[member]);  // now, since another host may hang
      by_member[member][site] = std::move(results[member]);
    }
  });

  for (size_t member = 0; member < group.size(); ++member) {
    for (const size_t site : gate_slow_hosts(by_member[member])) {
      collector.enter({group[member], site}, by_member[member][site]);
    }
    if (listener.finished) listener.finished(by_member[member]);
  }
}

/// The members of a race belong together, and so do the figures of one command.
std::vector<std::vector<size_t>> groups_of(std::span<const Case> cases) {
  std::vector<size_t> earlier(cases.size());  // a member of the same group, or the case itself if it is the first
  const auto first_of = [&](size_t number) {
    while (earlier[number] != number) number = earlier[number];
    return number;
  };
  std::map<std::string_view, size_t> by_control, by_runs;
  for (size_t number = 0; number < cases.size(); ++number) {
    earlier[number] = number;
    const auto join = [&](std::map<std::string_view, size_t>& known, std::string_view key) {
      const size_t own = first_of(number), other = first_of(known.try_emplace(key, number).first->second);
      earlier[std::max(own, other)] = std::min(own, other);
    };
    if (cases[number].versus) join(by_control, cases[number].versus->control);
    if (cases[number].figure) join(by_runs, cases[number].figure->runs);
  }
  std::vector<std::vector<size_t>> groups(cases.size());
  for (size_t number = 0; number < cases.size(); ++number) groups[first_of(number)].push_back(number);
  std::erase(groups, std::vector<size_t>());
  return groups;
}

}  // namespace

std::vector<Host> meet_hosts(const std::vector<std::string>& names, std::span<const Case> cases) {
  std::vector<Host> hosts(std::max<size_t>(names.size(), 1));
  at_once(hosts.size(), [&](size_t i) { hosts[i] = meet_host(names.empty() ? "" : names[i], cases, true); });
  return hosts;
}

void restore_results(std::vector<Result> earlier, std::span<const Case> cases, std::span<const Host> hosts,
                     ResultCollector& collector) {
  std::map<std::string_view, size_t> numbers;
  for (size_t number = 0; number < cases.size(); ++number) numbers[cases[number].id] = number;
  for (Result& result : earlier) {
    const auto number = numbers.find(result.id);
    if (number == numbers.end()) continue;
    const size_t site = is_one_job(cases[number->second])
                            ? 0
                            : std::ranges::find(hosts, result.execution.host.value_or(""), &Host::name) - hosts.begin();
    if (site < hosts.size()) collector.restore({number->second, site}, std::move(result));
  }
}

std::vector<std::vector<size_t>> groups_to_run(std::span<const Case> cases, std::span<const Host> hosts,
                                               const ResultCollector& collector) {
  std::vector<std::vector<size_t>> groups = groups_of(cases);
  const auto is_done = [&](size_t number) {
    for (size_t site = 0; site < site_count(cases[number], hosts); ++site) {
      if (!collector.has({number, site})) return false;
    }
    return true;
  };
  std::erase_if(groups, [&](const std::vector<size_t>& group) { return std::ranges::all_of(group, is_done); });
  return groups;
}

void run_cases(std::span<const Case> cases, std::span<Host> hosts, const CaseSettings& settings,
               ResultCollector& collector, const RunListener& listener) {
  for (const std::vector<size_t>& group : groups_to_run(cases, hosts, collector)) {
    throw_if_interrupted();
    if (listener.starting) listener.starting(cases[group[0]]);
    run_everywhere(cases, group, hosts, settings, collector, listener);
  }
}

}  // namespace tbench
