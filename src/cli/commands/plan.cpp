#include "cli/commands/plan.hpp"

#include <algorithm>
#include <memory>

#include "backends/cuda/gpu_figures.hpp"
#include "base/error.hpp"
#include "cli/options/outputs.hpp"
#include "cli/options/selection.hpp"
#include "run/case_files.hpp"
#include "run/process/waiting.hpp"
#include "run/supervisor/interrupts.hpp"
#include "run/supervisor/planner.hpp"
#include "workloads/language/language_model.hpp"

namespace tbench {
namespace {

struct PlanFlags {
  SelectionFlags selection;
  Outputs outputs;
  std::optional<std::string> for_gpu;
};

int plan(const PlanFlags& flags) {
  Suite suite = load_suite(selection_from(flags.selection));
  std::vector<std::filesystem::path> precious = files_read_by(suite);
  std::ranges::copy(logs_of(suite), std::back_inserter(precious));
  if (flags.for_gpu && std::filesystem::exists(*flags.for_gpu)) precious.emplace_back(*flags.for_gpu);
  check_outputs(flags.outputs, precious);
  if (flags.for_gpu) cuda::figures_named(*flags.for_gpu);  // to refuse a bad one now
  catch_interrupts();

  // A plan for a GPU that is not here asks nothing about those that are.
  const bool wants_peaks = std::ranges::any_of(suite.cases, has_language_model, &Case::params);
  const Host host = meet_host("", flags.for_gpu ? std::span<const Case>() : suite.cases, wants_peaks);
  const std::vector<Case> cases = one_for_each_gpu(std::move(suite.cases), std::span(&host, 1));
  const Results plan{.suite = suite.name,
                     .started = utc_now(),
                     .complete = true,
                     .machine = host.machine,
                     .cases = plan_cases(cases, host, flags.for_gpu.value_or(""))};
  write_plan(flags.outputs, plan);
  return std::ranges::count(plan.cases, Status::error, &Result::status) > 0 ? 3 : 0;
}

}  // namespace

Command plan_command() {
  const auto flags = std::make_shared<PlanFlags>();
  return {
      .name = "plan",
      .help = "Validate suites and show each case's shapes, cost, memory and kernels, without running it.",
      .examples = {"tbench plan suite.yaml", "tbench plan --case '{model: resnet50, batch: 8, pass: train}'",
                   "tbench plan suite.yaml --device cuda --for-gpu h100  # needs no GPU"},
      .options = joined({selection_options(flags->selection),
                         {{"--for-gpu", &flags->for_gpu, "GPU",
                           "Plan `cuda` cases for one GPU that is not here: h100, a100, or a file that describes one"}},
                         output_options(flags->outputs, OutputsOf::plan)}),
      .run = [flags] { return plan(*flags); },
  };
}

}  // namespace tbench
