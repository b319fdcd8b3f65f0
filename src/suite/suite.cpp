#include "suite/suite.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "suite/expand/filters.hpp"
#include "suite/expand/identity.hpp"
#include "suite/expand/secrets.hpp"
#include "suite/expand/versus.hpp"
#include "suite/expand/workload_check.hpp"
#include "suite/limits.hpp"

namespace tbench {
namespace {

using namespace suite;

/// Counts cases before any is made.
struct Tally {
  double cases = 0;
  double bytes = 0;

  /// False, with a mistake added, once past a limit.
  bool add(const Sweep& sweep, Mistakes& mistakes) {
    double bytes_each = 0;
    for (const Sweep::Axis& axis : sweep.axes) {
      for (const Setting* setting : axis.values) bytes_each += 1.0 * setting->yaml.size() / axis.values.size();
    }
    cases += sweep.size();
    bytes += sweep.size() * bytes_each;
    if (cases > kMaxCases) {
      mistakes.add(sweep.place, "", fmt::format("this case takes the suite {}", kTooManyCases));
    } else if (bytes > kMaxExpandedBytes) {
      mistakes.add(sweep.place, "",
                   fmt::format("sweeps expand past the limit of {} MB; sweep a large value over fewer cases",
                               kMaxExpandedBytes / kMegabyte));
    }
    return cases <= kMaxCases && bytes <= kMaxExpandedBytes;
  }
};

struct Expansion {
  /// For each entry.
  std::vector<std::vector<Sweep>> sweeps;
  /// The entries that have mistakes.
  std::set<size_t> incomplete;
};

Expansion expand(const Entries& entries, Settings& settings, YamlStore& store, Mistakes& mistakes) {
  Expansion expansion;
  Tally tally;
  for (const Entry& entry : entries.entries) {
    const size_t earlier = mistakes.count();
    expansion.sweeps.push_back(sweeps_of(entry, entries.overrides, settings, store, mistakes));
    if (mistakes.count() > earlier) expansion.incomplete.insert(expansion.sweeps.size() - 1);
    for (const Sweep& sweep : expansion.sweeps.back()) {
      if (!tally.add(sweep, mistakes)) mistakes.throw_if_any();
    }
  }
  return expansion;
}

std::vector<ExpandedCase> expand_cases(const Expansion& expansion) {
  std::vector<ExpandedCase> expanded_cases;
  std::map<std::string, int> uses;
  for (size_t entry = 0; entry < expansion.sweeps.size(); ++entry) {
    for (ExpandedCase& expanded : expand_sweeps(expansion.sweeps[entry], entry)) {
      expanded.made.id = id_of(expanded);
      if (const int use = ++uses[expanded.made.id]; use > 1) expanded.made.id += fmt::format("#{}", use);
      expanded_cases.push_back(std::move(expanded));
    }
  }
  return expanded_cases;
}

void refuse_idle_overrides(std::span<const WrittenKey> overrides, std::span<const ExpandedCase> expanded_cases,
                           Mistakes& mistakes) {
  for (const WrittenKey& flag : overrides) {
    // `versus=off` leaves no trace in the cases that it reaches.
    const bool turns_off = flag.name() == "versus" && flag.written.value->entries.empty();
    const std::string key = flag.name().substr(0, flag.name().find('.'));
    if (turns_off || std::ranges::any_of(expanded_cases, [&](const ExpandedCase& expanded) {
          return expanded.find(key) || (key == "metrics" && expanded.made.figure);
        }))
      continue;
    mistakes.add(flag.written.key->place, "", fmt::format("no case here takes `{}`; remove this flag", key));
  }
}

}  // namespace

SuiteSources read_sources(const Selection& selection) {
  YamlStore store;
  Mistakes mistakes;
  Entries entries = read_entries(selection, store, mistakes);
  mistakes.throw_if_any();
  return {std::move(entries.files), std::move(entries.builds)};
}

Suite load_suite(const Selection& selection) {
  YamlStore store;
  Mistakes mistakes;
  Settings settings(mistakes, selection.stand_in);
  Entries entries = read_entries(selection, store, mistakes);
  const Expansion expansion = expand(entries, settings, store, mistakes);
  std::vector<ExpandedCase> expanded_cases = expand_cases(expansion);
  group_variants(expanded_cases, expansion.incomplete, mistakes);
  // A case that was lost to a mistake may be the one that a flag is meant for.
  if (mistakes.count() == 0) refuse_idle_overrides(entries.overrides, expanded_cases, mistakes);
  if (mistakes.count() == 0) refuse_idle_filters(selection.filters, expanded_cases);
  mark_secrets(expanded_cases);
  apply_filters(selection.filters, expanded_cases);
  check_workloads(expanded_cases, mistakes);
  mistakes.throw_if_any();

  Suite suite{std::move(entries.name), {}, std::move(entries.files)};
  suite.cases.reserve(expanded_cases.size());
  for (ExpandedCase& expanded : expanded_cases) suite.cases.push_back(std::move(expanded.made));
  return suite;
}

}  // namespace tbench
