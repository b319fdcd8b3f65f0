#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "base/params.hpp"
#include "measure/noise/command_watch.hpp"
#include "results/result.hpp"
#include "run/command/metric.hpp"
#include "run/process/process_tree.hpp"

namespace tbench {

struct CommandSettings {
  /// Go before the command, and before `setup` and `teardown`: `mpiexec` and its arguments, or nothing.
  std::vector<std::string> launcher;
  std::vector<std::string> setup_launcher;
  /// Ends the name of the `log`, so that hosts do not share one.
  std::string log_suffix;
  /// Masked in the output; see Case::secrets.
  Params secrets;
  /// Copies the output to stderr.
  bool echo = false;
  /// A list of the `metric` of each case that takes its value from these runs, under the key `metrics`.
  Params figures;

  static void fields(auto& self, auto&& field) {
    field("launcher", self.launcher);
    field("setup_launcher", self.setup_launcher);
    field("log_suffix", self.log_suffix);
    field("secrets", self.secrets);
    field("echo", self.echo);
    field("figures", self.figures);
  }
};

/// The time that `teardown` has of its own, since it also runs when the case's `timeout` is used up.
Seconds teardown_timeout(const Params& params);

/// A `command` case inside its worker. Whatever fails throws an Error that ends in the last lines of output.
class CommandCase {
 public:
  /// Data on the descriptor `cancel` ends whatever runs, but for the teardown.
  CommandCase(Params params, CommandSettings settings, int cancel);
  /// Tears down, if that is still to do.
  ~CommandCase();

  /// Runs `setup`, whose background processes live until the teardown is over, and the warm-up.
  void prepare();
  /// One repeat. A metric without a value ends only its own case, and throws if it is the last.
  void run();
  /// Tears down. Gives what the repeats measured and cost, for each metric or else for the wall time, with the
  /// warnings and the `reason` of a metric that failed.
  std::vector<Result> finish();

 private:
  std::unique_ptr<ProcessTree> run_step(const std::string& key, const ProcessTree::Listener& listener = {});
  void take_value(Result& figure, MetricReader& reader, ProcessTree& process) const;
  /// Returns warnings.
  std::vector<std::string> tear_down();
  void require_finished_work(ProcessTree& process) const;
  ProcessSpec spec_of(const std::string& key) const;
  void keep_output(std::string_view output);

  Params params_;
  CommandSettings settings_;
  Mask mask_;
  int cancel_;
  Seconds time_left_;
  Descriptor log_;
  std::atomic<int> log_error_ = 0;
  std::vector<std::string> warnings_;
  bool torn_down_ = false;
  std::unique_ptr<ProcessTree> setup_;
  CommandWatch watch_;
  std::vector<Params> metrics_;
  std::vector<Result> figures_;
};

}  // namespace tbench
