#include "suite/suite.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "suite/filters.hpp"
#include "suite/identity.hpp"
#include "suite/limits.hpp"
#include "suite/secrets.hpp"
#include "suite/versus.hpp"
#include "suite/workload_check.hpp"

namespace tbench {
namespace {

using namespace suite;

/// Counts cases before any is made.
struct Tally {
  double cases = 0;
  double bytes = 0;

  /// False, with a mistake added, once past a limit.
  bool add(const Grid& grid, Mistakes& mistakes) {
    double bytes_each = 0;
    for (const Grid::Axis& axis : grid.axes) {
      for (const Setting* setting : axis.values) bytes_each += 1.0 * setting->yaml.size() / axis.values.size();
    }
    cases += grid.size();
    bytes += grid.size() * bytes_each;
    if (cases > kMaxCases) {
      mistakes.add(grid.place, "", fmt::format("this case takes the suite {}", kTooManyCases));
    } else if (bytes > kMaxExpandedBytes) {
      mistakes.add(grid.place, "",
                   fmt::format("sweeps expand past the limit of {} MB; sweep a large value over fewer cases",
                               kMaxExpandedBytes / kMegabyte));
    }
    return cases <= kMaxCases && bytes <= kMaxExpandedBytes;
  }
};

struct Expansion {
  /// For each entry.
  std::vector<std::vector<Grid>> grids;
  /// The entries that have mistakes.
  std::set<size_t> incomplete;
};

Expansion expand(const Entries& entries, Settings& settings, Mistakes& mistakes) {
  Expansion expansion;
  Tally tally;
  for (const Entry& entry : entries.entries) {
    const size_t earlier = mistakes.count();
    expansion.grids.push_back(grids_of(entry, entries.overrides, settings, mistakes));
    if (mistakes.count() > earlier) expansion.incomplete.insert(expansion.grids.size() - 1);
    for (const Grid& grid : expansion.grids.back()) {
      if (!tally.add(grid, mistakes)) mistakes.throw_if_any();
    }
  }
  return expansion;
}

std::vector<Draft> make_drafts(const Expansion& expansion) {
  std::vector<Draft> drafts;
  std::map<std::string, int> uses;
  for (size_t entry = 0; entry < expansion.grids.size(); ++entry) {
    for (Draft& draft : drafts_of(expansion.grids[entry], entry)) {
      draft.made.id = id_of(draft);
      if (const int use = ++uses[draft.made.id]; use > 1) draft.made.id += fmt::format("#{}", use);
      drafts.push_back(std::move(draft));
    }
  }
  return drafts;
}

void refuse_idle_overrides(std::span<const Given> overrides, std::span<const Draft> drafts, Mistakes& mistakes) {
  for (const Given& flag : overrides) {
    // `versus=off` leaves no trace in the cases that it reaches.
    const bool turns_off = flag.name() == "versus" && flag.written.value->entries.empty();
    if (turns_off || std::ranges::any_of(drafts, [&](const Draft& draft) { return draft.find(flag.name()); })) continue;
    mistakes.add(flag.written.key->place, "", fmt::format("no case here takes `{}`; remove this flag", flag.name()));
  }
}

}  // namespace

Suite load_suite(const Selection& selection) {
  if (selection.suites.empty() && selection.cases.empty()) {
    throw UsageError(
        "there is nothing to run; name a suite, such as `quick`, or give --case '{{op: relu, shape: 1024}}'");
  }
  YamlStore store;
  Mistakes mistakes;
  Settings settings(mistakes);
  Entries entries = read_entries(selection, store, mistakes);
  const Expansion expansion = expand(entries, settings, mistakes);
  std::vector<Draft> drafts = make_drafts(expansion);
  group_variants(drafts, expansion.incomplete, mistakes);
  // A case that was lost to a mistake may be the one that a flag is meant for.
  if (mistakes.count() == 0) refuse_idle_overrides(entries.overrides, drafts, mistakes);
  if (mistakes.count() == 0) refuse_idle_filters(selection.filters, drafts);
  mark_secrets(drafts);
  apply_filters(selection.filters, drafts);
  check_workloads(drafts, mistakes);
  mistakes.throw_if_any();

  Suite suite{std::move(entries.name), {}, std::move(entries.files)};
  suite.cases.reserve(drafts.size());
  for (Draft& draft : drafts) suite.cases.push_back(std::move(draft.made));
  return suite;
}

}  // namespace tbench
