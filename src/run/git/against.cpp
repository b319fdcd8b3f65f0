#include "run/git/against.hpp"

#include "run/baseline_gate.hpp"
#include "run/best.hpp"
#include "run/git/revision_race.hpp"

namespace tbench {

RevisionGate::RevisionGate(const Project& project, const std::string& revision, double threshold,
                           std::span<const std::filesystem::path> outputs)
    : baseline_{{.revision = project.repository().revision_of(project.repository().commit_named(revision))},
                {.threshold = threshold, .gated = true, .raced = true}},
      head_(project.repository().working_revision()),
      after_(project.check_out_working_tree(outputs)),
      suite_(project.suite_for(after_)),
      before_(project.check_out(*baseline_.results.revision)),
      relocation_(project.repository().root, after_.root()) {}

void RevisionGate::run(std::span<const Case> cases, std::span<const Host> hosts, const CaseSettings& settings,
                       ResultCollector& collector, const RunListener& listener) {
  const RevisionRacer racer{relocation_, hosts, settings};
  baseline_.results.cases.resize(cases.size());
  for (const std::vector<size_t>& group : groups_to_run(cases, hosts, collector)) {
    if (listener.starting) listener.starting(cases[group[0]]);
    std::vector<const Case*> members;
    members.reserve(group.size());
    for (const size_t number : group) members.push_back(&cases[number]);
    // A `versus` of the suite's own runs as ever, and its members are then raced one by one.
    const bool is_only_raced = group.size() == 1 && relocation_.applies_to(*members[0]);
    std::vector<Result> results = is_only_raced ? std::vector<Result>(1) : racer.run(members, after_);
    for (size_t member = 0; member < group.size(); ++member) {
      Result& result = results[member];
      Result& before = baseline_.results.cases[group[member]];
      if (relocation_.applies_to(*members[member])) {
        RacedPair pair = racer.race(*members[member], before_, after_, baseline_.options.threshold);
        result.against = pair.after.against;
        if (is_only_raced || !was_measured(pair.after)) result = std::move(pair.after);
        before = std::move(pair.before);
      } else {
        before = result;
        result.against.emplace();
      }
      collector.enter({group[member], 0}, result);
      if (listener.finished) listener.finished({&result, 1});
    }
  }
}

Comparison RevisionGate::judge(Results& results, std::span<const Case> cases) {
  Results& base = baseline_.results;
  base.suite = results.suite;
  base.started = results.started;
  base.machine = results.machine;
  base.complete = true;
  choose_best(base.cases, cases);
  return judge_against(baseline_, results);
}

}  // namespace tbench
