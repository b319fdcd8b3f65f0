#include "cli/command.hpp"
#include "cli/commands/bisect.hpp"
#include "cli/commands/compare.hpp"
#include "cli/commands/completion.hpp"
#include "cli/commands/history.hpp"
#include "cli/commands/import.hpp"
#include "cli/commands/init.hpp"
#include "cli/commands/machine.hpp"
#include "cli/commands/ops.hpp"
#include "cli/commands/plan.hpp"
#include "cli/commands/report.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/schema.hpp"

namespace tbench {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> options;
  for (const std::vector<Option>& list : lists) options.insert(options.end(), list.begin(), list.end());
  return options;
}

std::vector<Command> all_commands() {
  return {
      run_command(),    plan_command(),    compare_command(), bisect_command(), history_command(), report_command(),
      import_command(), machine_command(), ops_command(),     schema_command(), init_command(),    completion_command(),
  };
}

}  // namespace tbench
