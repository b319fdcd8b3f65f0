#include "cli/commands/bisect.hpp"

#include <memory>

#include "cli/options/gate_flags.hpp"
#include "cli/options/outputs.hpp"
#include "cli/options/selection.hpp"
#include "results/units.hpp"
#include "run/git/bisection.hpp"
#include "run/supervisor/interrupts.hpp"

namespace tbench {
namespace {

struct BisectArguments {
  SelectionFlags selection;
  std::optional<std::string> range;
  CompareFlags compare;
  ProjectFlags project;
};

Cell finding_cell(Finding finding) {
  switch (finding) {
    case Finding::no_slower:
      return {"NO SLOWER", Tone::good};
    case Finding::step:
      return {"SLOWER", Tone::bad};
    case Finding::creep:
      return {"CREEP", Tone::bad};
    case Finding::broken:
      return {"BROKEN", Tone::bad};
    case Finding::unsure:
      break;
  }
  return {"UNSURE", Tone::doubtful};
}

Document document_of_bisection(const Bisection& bisection) {
  Table table{.columns = {{"commit"}, {"against"}, {"case"}, {"change in time", true}, {"outcome"}, {"subject"}}};
  for (const Trial& trial : bisection.trials) {
    const bool is_culprit = bisection.culprit && bisection.culprit->commit == trial.commit.commit;
    table.rows.push_back({{{short_commit(trial.commit.commit), is_culprit ? Tone::bad : Tone::plain},
                           {short_commit(trial.against.commit)},
                           {trial.case_name},
                           {trial.speedup ? change_text(*trial.speedup) : ""},
                           {trial.outcome, Tone::doubtful},
                           {trial.commit.subject, Tone::faint}}});
  }
  drop_empty_columns(table);
  Section notes{Topic::notes};
  for (const std::string& remark : bisection.remarks) notes.notes.push_back({{"note", Tone::faint}, "", remark});
  for (const std::string& detail : bisection.details) notes.notes.push_back({{"detail", Tone::faint}, "", detail});
  Document document{bisection.suite,
                    fmt::format("{}..{}", short_commit(bisection.good.commit), short_commit(bisection.bad.commit)),
                    {{Topic::comparison, "", std::move(table)}},
                    finding_cell(bisection.finding),
                    bisection.summary};
  if (!notes.notes.empty()) document.sections.push_back(std::move(notes));
  return document;
}

int bisect_suite(BisectArguments flags) {
  // The list of suites takes every argument.
  std::vector<std::string>& suites = flags.selection.suites;
  if (suites.empty() || suites.back().find("..") == std::string::npos || std::filesystem::exists(suites.back()))
    throw UsageError("bisect needs a range of commits after the suite: GOOD..BAD, such as v1.2..main");
  flags.range = suites.back();
  suites.pop_back();
  const double threshold = compare_options_from(flags.compare).threshold;
  catch_interrupts();
  const Bisection bisection =
      bisect(Project(selection_from(flags.selection), flags.project), *flags.range, threshold, flags.project);
  print_document(document_of_bisection(bisection));
  if (!bisection.culprit) return bisection.finding == Finding::no_slower ? 0 : 4;
  fmt::print("{}\n", bisection.culprit->commit);
  return 1;
}

}  // namespace

Command bisect_command() {
  const auto flags = std::make_shared<BisectArguments>();
  return {
      .name = "bisect",
      .help = "Find the first commit at which a case is slower or wrong.",
      .examples = {"tbench bisect suite.yaml v1.2..main",
                   "tbench bisect suite.yaml HEAD~50.. --filter 'conv*' --build make --max-regression 3%"},
      .options = joined(
          {selection_options(flags->selection),
           {{"GOOD..BAD", &flags->range, "RANGE", "A commit that is fast, and a later one; HEAD if that is left out"},
            {"--build", &flags->project.build, "COMMAND", "Builds each commit, in place of the suite's `build`"},
            {"--max-regression", &flags->compare.max_regression, "PCT", "What counts as slower (default: 5%)"},
            {"--quiet", &flags->project.quiet, "", "Show no progress"},
            {"--verbose", &flags->project.verbose, "", "Copy what builds, kernels and commands print to stderr"}}}),
      .run = [flags] { return bisect_suite(*flags); },
  };
}

}  // namespace tbench
