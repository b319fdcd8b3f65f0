#include "run/git/bisection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/notice.hpp"
#include "results/causes.hpp"
#include "results/comparison.hpp"
#include "results/units.hpp"
#include "run/git/revision_race.hpp"
#include "run/git/search.hpp"
#include "run/supervisor/supervisor.hpp"

namespace tbench {
namespace {

using Commits = std::vector<std::string>;

/// A threshold that one race settles, for when only a case's status matters.
constexpr double kAnySlowdown = 1e6;

std::string reason_line(const Result& result) {
  const std::string reason = result.reason.value_or("");
  return reason.substr(0, reason.find('\n'));
}

Commits commits_in(const Repository& repository, const std::string& range) {
  const size_t dots = range.find("..");
  if (dots == 0 || dots == std::string::npos || range.find("...") != std::string::npos)
    throw UsageError("{:?} is no range of commits; end the command with GOOD..BAD, such as v1.2..main", range);
  const std::string good = range.substr(0, dots), bad = dots + 2 < range.size() ? range.substr(dots + 2) : "HEAD";
  const std::string first = repository.commit_named(good), last = repository.commit_named(bad);
  if (first == last) throw UsageError("{} and {} are the same commit", good, bad);
  Commits line = repository.line_of_descent(first, last);
  if (!line.empty()) return line;
  const std::optional<std::string> base = repository.merge_base(first, last);
  throw UsageError("{} does not descend from {}. {}", bad, good,
                   base == last ? fmt::format("The older commit comes first: {}..{}", bad, good)
                   : base       ? fmt::format("They part at {0}, so try {0}..{1}", short_commit(*base), bad)
                   : repository.is_shallow() ? "This clone is shallow; `git fetch --unshallow` gets its history"
                                             : "They have no commit in common");
}

class Bisector {
 public:
  Bisector(const Project& project, Commits line, double threshold, const ProjectFlags& flags)
      : project_(project),
        repository_(project.repository()),
        line_(std::move(line)),
        threshold_(threshold),
        quiet_(flags.quiet),
        result_{.good = repository_.revision_of(line_.front()), .bad = repository_.revision_of(line_.back())},
        bad_(project.check_out(result_.bad)),
        suite_(project.suite_for(bad_)),
        good_(project.check_out(result_.good)),
        relocation_(repository_.root, bad_.root()),
        hosts_(meet_hosts({}, suite_.cases)),
        racer_{relocation_, hosts_, {.verbose = flags.verbose}} {}

  Bisection run() && {
    result_.suite = suite_.name;
    if (choose_case()) search(line_, *at_the_ends_);
    return std::move(result_);
  }

 private:
  /// Races every case between the two ends, and takes the worst. False if there is nothing to look for.
  bool choose_case() {
    std::vector<std::pair<Verdict, std::string>> verdicts;
    std::pair<Verdict, double> worst{Verdict::same, 0};
    std::string obstacle;
    for (const Case& one : one_for_each_gpu(suite_.cases, hosts_)) {
      if (!relocation_.applies_to(one)) continue;
      RacedPair pair = racer_.race(one, good_, bad_, threshold_);
      record(one, result_.good, result_.bad, pair);
      if (!was_measured(pair.before) || (was_measured(pair.after) && !pair.after.against)) {
        obstacle = fmt::format("{} has no time at {}: {}", one.name, good_.title(), reason_line(pair.before));
        result_.remarks.push_back(obstacle);
        continue;
      }
      const std::optional<RevisionRace>& race = pair.after.against;
      const std::pair rank = race ? std::pair(verdict_of_race(race->speedup, threshold_), race->speedup.ratio)
                                  : std::pair(Verdict::broken, pair.after.status == Status::wrong ? 0.0 : 1.0);
      verdicts.emplace_back(rank.first, one.name);
      if (rank >= worst) continue;
      worst = rank;
      case_ = one;
      at_the_ends_ = std::move(pair);
    }
    if (verdicts.empty()) throw Error("no case can be raced. {}", obstacle);
    for (const auto& [verdict, name] : verdicts) {
      if (verdict <= Verdict::slower && name != case_.name)
        result_.remarks.push_back(fmt::format(
            "{0} is {1} too, perhaps by another commit; follow it with --filter '{0}'", name, name_of(verdict)));
    }
    const std::string allowed = threshold_text(threshold_);
    if (worst.first == Verdict::unsure) {
      conclude(Finding::unsure, fmt::format("noise hides whether {} is over {} slower at {}; try a longer `time`",
                                            case_.name, allowed, bad_.title()));
    } else if (worst.first > Verdict::unsure) {
      conclude(Finding::no_slower,
               fmt::format("no case is over {} slower at {} than at {}", allowed, bad_.title(), good_.title()));
    }
    return worst.first < Verdict::unsure;
  }

  void search(const Commits& line, const RacedPair& ends) {
    const Bracket bracket = ends.after.against ? search_slowdown(line, ends.after.against->speedup)
                                               : search_breakage(line, ends.after.status);
    if (result_.finding == Finding::step || result_.finding == Finding::broken)
      follow_merge(line[bracket.good], line[bracket.bad]);
  }

  Bracket search_slowdown(const Commits& line, const Speedup& whole) {
    std::vector<std::string> causes;
    const auto race_commits = [&](size_t before, size_t after, double threshold) -> std::optional<Speedup> {
      const std::optional<RacedPair> pair = race(line[before], line[after], threshold);
      if (!pair || !pair->after.against) return std::nullopt;
      causes = causes_of_change(pair->before, pair->after);
      return pair->after.against->speedup;
    };
    const auto [kind, bracket, over_parent] = find_slow_commit(line.size() - 1, whole, threshold_, race_commits);
    const Revision commit = repository_.revision_of(line[bracket.bad]);
    if (kind == Slowdown::untestable) {
      give_up_between(line, bracket);
    } else if (kind == Slowdown::unconfirmed) {
      conclude(Finding::unsure, fmt::format("the search ended at {}, but a race against its parent does not confirm "
                                            "it; try a longer `time` or a quieter machine",
                                            revision_text(commit)));
    } else if (kind == Slowdown::creep) {
      conclude(
          Finding::creep,
          fmt::format("{} crept to {} in time, in small steps. It first passes {} at {}, which itself adds only {}",
                      case_.name, change_text(whole), threshold_text(threshold_), revision_text(commit),
                      change_text(*over_parent)),
          commit);
    } else {
      conclude(Finding::step,
               fmt::format("{} is the first commit at which {} is slower: {} in time against its parent",
                           revision_text(commit), case_.name, change_text(*over_parent)),
               commit);
      if (whole.high * (1 + threshold_) < over_parent->low)
        causes.push_back(fmt::format("the whole range adds {}; look for the rest in {}..{}", change_text(whole),
                                     short_commit(commit.commit), short_commit(line.back())));
      result_.details = std::move(causes);
    }
    return bracket;
  }

  Bracket search_breakage(const Commits& line, Status status) {
    const Bracket bracket = narrow({0, line.size() - 1}, [&](size_t commit) -> std::optional<bool> {
      const std::optional<RacedPair> pair = race(line[0], line[commit], kAnySlowdown);
      if (!pair || (pair->after.status != status && !was_measured(pair->after))) return std::nullopt;
      return pair->after.status == status;
    });
    if (!bracket.is_one_step()) {
      give_up_between(line, bracket);
      return bracket;
    }
    const Revision commit = repository_.revision_of(line[bracket.bad]);
    const std::optional<RacedPair> pair = race(line[bracket.good], line[bracket.bad], kAnySlowdown);
    if (pair && was_measured(pair->before) && pair->after.status == status) {
      conclude(Finding::broken,
               fmt::format("{} is the first commit at which {} has the status `{}`", revision_text(commit), case_.name,
                           name_of(status)),
               commit);
      result_.details = {pair->after.reason.value_or("")};
    } else {
      conclude(Finding::unsure, fmt::format("{} does not fail every time: a second run of {} and its parent differed",
                                            case_.name, revision_text(commit)));
    }
    return bracket;
  }

  /// A merge stays the answer unless the branch that it brought in has a first bad commit of its own.
  void follow_merge(const std::string& parent, const std::string& merge) {
    for (const std::string& tip : repository_.parents_of(merge)) {
      const std::optional<std::string> fork = tip == parent ? std::nullopt : repository_.merge_base(parent, tip);
      const std::optional<RacedPair> pair = fork && fork != tip ? race(*fork, tip, threshold_) : std::nullopt;
      if (!pair || !was_measured(pair->before)) continue;
      const std::optional<RevisionRace>& branch = pair->after.against;
      const bool has_it = at_the_ends_->after.against
                              ? branch && verdict_of_race(branch->speedup, threshold_) == Verdict::slower
                              : pair->after.status == at_the_ends_->after.status;
      if (!has_it) continue;
      const auto of_merge = std::tuple(result_.finding, result_.summary, result_.culprit, result_.details);
      search(repository_.line_of_descent(*fork, tip), *pair);
      if (result_.finding == Finding::unsure) {
        result_.remarks.push_back("in the branch that was merged, " + result_.summary);
        std::tie(result_.finding, result_.summary, result_.culprit, result_.details) = of_merge;
      } else {
        result_.remarks.push_back("it came in with the merge " + revision_text(repository_.revision_of(merge)));
      }
      return;
    }
  }

  void give_up_between(const Commits& line, Bracket bracket) {
    conclude(Finding::unsure, fmt::format("{} changed in one of {}, and all but the last cannot be tested", case_.name,
                                          count_text(bracket.bad - bracket.good, "commit")));
    for (size_t commit = bracket.good + 1; commit <= bracket.bad; ++commit)
      result_.details.push_back("it may be " + revision_text(repository_.revision_of(line[commit])));
  }

  void conclude(Finding finding, std::string summary, std::optional<Revision> culprit = std::nullopt) {
    result_.finding = finding;
    result_.summary = std::move(summary);
    result_.culprit = std::move(culprit);
    result_.details.clear();
  }

  /// Nothing if either does not build.
  std::optional<RacedPair> race(const std::string& older, const std::string& newer, double threshold) {
    if (unbuildable_.contains(older) || unbuildable_.contains(newer)) return std::nullopt;
    const Revision before = repository_.revision_of(older), after = repository_.revision_of(newer);
    std::vector<Checkout> sides;
    for (const Revision* revision : {&before, &after}) {
      try {
        sides.push_back(project_.check_out(*revision));
      } catch (const BuildFailure& failure) {
        if (!quiet_) notice("Skipping it: {}", failure.what());
        unbuildable_.insert(revision->commit);
        result_.trials.push_back({.commit = *revision, .outcome = "does not build"});
        return std::nullopt;
      }
    }
    RacedPair pair = racer_.race(case_, sides[0], sides[1], threshold);
    record(case_, before, after, pair);
    return pair;
  }

  void record(const Case& one, const Revision& before, const Revision& after, const RacedPair& pair) {
    Trial& trial = result_.trials.emplace_back(after, before, one.name);
    if (pair.after.against) trial.speedup = pair.after.against->speedup;
    if (!trial.speedup) trial.outcome = was_measured(pair.after) ? "new" : name_of(pair.after.status);
    if (quiet_) return;
    notice("{} against {}: {}", short_commit(after.commit), short_commit(before.commit),
           trial.speedup ? change_text(*trial.speedup) + " in time" : trial.outcome);
  }

  const Project& project_;
  const Repository& repository_;
  Commits line_;
  double threshold_;
  bool quiet_;
  Bisection result_;
  Checkout bad_;
  Suite suite_;
  Checkout good_;
  Relocation relocation_;
  std::vector<Host> hosts_;
  RevisionRacer racer_;

  Case case_;  ///< the one that the search follows
  std::optional<RacedPair> at_the_ends_;
  std::set<std::string> unbuildable_;
};

}  // namespace

Bisection bisect(const Project& project, const std::string& range, double threshold, const ProjectFlags& flags) {
  return Bisector(project, commits_in(project.repository(), range), threshold, flags).run();
}

}  // namespace tbench
