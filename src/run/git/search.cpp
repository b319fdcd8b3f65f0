#include "run/git/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tbench {

Bracket narrow(Bracket bracket, const std::function<std::optional<bool>(size_t)>& is_bad) {
  std::vector<size_t> open(bracket.bad - bracket.good - 1);
  std::iota(open.begin(), open.end(), bracket.good + 1);
  while (!open.empty()) {
    const size_t middle = open[(open.size() - 1) / 2];
    const std::optional<bool> answer = is_bad(middle);
    if (answer) (*answer ? bracket.bad : bracket.good) = middle;
    std::erase_if(open,
                  [&](size_t commit) { return commit == middle || commit < bracket.good || commit > bracket.bad; });
  }
  return bracket;
}

SlowCommit find_slow_commit(size_t last, const Speedup& whole, double threshold, const RaceCommits& race) {
  const auto slowdown = [](double ratio) { return 1 / ratio - 1; };
  // Half way between the two ends is where noise is least likely to put a commit on the wrong side. But the first
  // slower commit may be a small step before a large one.
  const double least_step = threshold > 0 ? std::min(slowdown(whole.ratio) / 2, threshold) : slowdown(whole.ratio) / 2;
  SlowCommit found{};
  Speedup parent_over_good;
  // The second search starts afresh, in case that noise misled the first, and finds where a creep passes the threshold.
  for (const double line : {least_step, std::max(least_step, threshold)}) {
    parent_over_good = {};
    const Bracket bracket = narrow({0, last}, [&](size_t commit) -> std::optional<bool> {
      const std::optional<Speedup> speedup = race(0, commit, line);
      if (!speedup) return std::nullopt;
      if (slowdown(speedup->ratio) > line) return true;
      parent_over_good = *speedup;
      return false;
    });
    if (!bracket.is_one_step()) return {Slowdown::untestable, bracket};
    found = {Slowdown::step, bracket, race(bracket.good, bracket.bad, least_step)};
    if (found.over_parent && found.over_parent->high < 1 && slowdown(found.over_parent->ratio) > least_step)
      return found;
  }
  const bool is_small_step = found.over_parent && slowdown(found.over_parent->low) < slowdown(whole.high);
  found.kind = is_small_step && parent_over_good.high < 1 ? Slowdown::creep : Slowdown::unconfirmed;
  return found;
}

}  // namespace tbench
