#include "cli/command.hpp"
#include "cli/compare.hpp"
#include "cli/completion.hpp"
#include "cli/init.hpp"
#include "cli/machine.hpp"
#include "cli/ops.hpp"
#include "cli/plan.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"
#include "cli/schema.hpp"

namespace tbench {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> options;
  for (const std::vector<Option>& list : lists) options.insert(options.end(), list.begin(), list.end());
  return options;
}

std::vector<Command> all_commands() {
  return {
      run_command(), plan_command(),   compare_command(), report_command(),     machine_command(),
      ops_command(), schema_command(), init_command(),    completion_command(),
  };
}

}  // namespace tbench
