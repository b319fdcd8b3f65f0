#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "base/descriptor.hpp"
#include "base/process.hpp"
#include "run/keeper/report.hpp"
#include "run/process/waiting.hpp"

namespace tbench {

/// A program under the keeper (see keeper/main.cpp), so that nothing that it starts outlives this object.
class KeptProcess {
 public:
  using Listener = std::function<void(std::string_view output)>;

  /// `grace` is the time between SIGTERM and SIGKILL. Until `stop` returns, another thread gives `listener` what the
  /// program writes to stderr, and to stdout unless `spec` takes that.
  KeptProcess(ProcessSpec spec, Seconds grace, Listener listener = {});
  ~KeptProcess() { stop(); }

  /// Has data once the program has ended. What it left in the background runs on until `stop`.
  int end_descriptor() const { return control_.get(); }
  /// Waits for the program's end. Throws an Error if it could not be started.
  const KeeperReport& report();

  /// Ends the program and its descendants, and waits for that.
  void stop();

  /// After `stop`: the last few kilobytes of output, and their last lines as the end of a message, if there are any.
  const std::string& tail() const { return tail_; }
  std::string last_lines() const;

 private:
  void read_output(const Listener& listener);

  std::string program_;
  Descriptor control_;
  Descriptor output_;
  Channel stopped_ = pipe_from_child();
  std::optional<Process> keeper_;
  std::optional<KeeperReport> report_;
  std::string tail_;
  std::thread reader_;
};

}  // namespace tbench
