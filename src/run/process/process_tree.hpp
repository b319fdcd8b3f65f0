#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "base/descriptor.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "run/process/waiting.hpp"
#include "run/reaper/report.hpp"

namespace tbench {

/// A program under the reaper (see reaper/main.cpp), so that nothing that it starts outlives this object.
class ProcessTree {
 public:
  using Listener = std::function<void(std::string_view output)>;
  /// Until `stop` returns, another thread gives these what the program writes to stderr, and to stdout unless its
  /// `spec` takes that. Either may be empty.
  struct Listeners {
    Listener exact;
    /// For whatever is shown or kept.
    Listener masked;
    Mask mask;
  };

  /// `grace` is the time between SIGTERM and SIGKILL.
  ProcessTree(ProcessSpec spec, Seconds grace, Listeners listeners);
  ~ProcessTree() { stop(); }

  /// Has data once the program has ended. What it left in the background runs on until `stop`.
  int end_descriptor() const { return control_.get(); }
  /// Waits for the program's end. Throws an Error if it could not be started.
  const ExitReport& report();
  /// After the program's end: whether what it put in the background is over by `deadline`. A daemon, which leaves the
  /// process group, does not count.
  bool background_ends_by(Moment deadline);

  /// Stops every thread of the program's process group until `thaw`, and waits for the program's own.
  void freeze();
  void thaw();

  /// Ends the program and its descendants, and waits for that.
  void stop();

  /// After `stop`: the last few kilobytes of masked output, and their last lines, if any, as the end of a message.
  const std::string& tail() const { return tail_; }
  std::string last_lines() const;

 private:
  void read_output(const Listeners& listeners);

  std::string program_;
  Descriptor control_;
  Descriptor output_;
  Channel stopped_ = pipe_from_child();
  std::optional<Process> reaper_;
  std::optional<ExitReport> report_;
  std::string tail_;
  std::thread reader_;
};

}  // namespace tbench
