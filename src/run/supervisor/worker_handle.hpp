#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "run/process/launcher.hpp"
#include "run/process/process_tree.hpp"

namespace tbench {

struct WorkerSpec {
  /// Where it runs, and as how many ranks.
  std::vector<Slots> job = {Slots{}};
  std::map<std::string, std::string> environment;
  /// Masked in what it prints; see Case::secrets.
  Params secrets;
  /// For all requests together. Time between them does not count, since a worker that waits is asleep.
  Seconds timeout = std::chrono::minutes(15);
  /// For a worker that keeps the time-out itself and has work to undo: how long it gets for that, after the time-out or
  /// when it is ended in the middle of a request.
  Seconds grace{0};
  /// Starts it without address randomisation, if it is one process on this machine and the system allows that. A few
  /// layouts in a hundred slow a kernel by several percent for the life of the process.
  bool fixed_addresses = false;
  /// Freezes it between requests, so that none of its threads can slow a rival. Not for one that `is_launched`.
  bool frozen_when_idle = false;
  /// Copies what it prints to stderr.
  bool echo = false;
};

/// The supervisor's handle on a `tbench worker` process. With this object the worker ends, and all that it started.
class Worker {
 public:
  /// Throws an Error if it does not start.
  explicit Worker(WorkerSpec spec);
  ~Worker();

  /// Sends one of the requests of worker/requests.cpp, and waits for its reply. What the worker throws is thrown here,
  /// as Unsupported or an Error. A crash or a time-out is an Error too, and the end of the worker. Throws Interrupted.
  Json ask(std::string_view request, Json arguments);

  /// Starts the time-out afresh.
  void allow(Seconds timeout);
  bool alive() const { return socket_.is_open(); }

 private:
  void greet();
  /// Nothing at the deadline.
  std::optional<Json> receive(Moment deadline);
  [[noreturn]] void explain_death();
  /// Hangs up, and sends signals if the worker is still there after `patience`.
  void end(Seconds patience);

  WorkerSpec spec_;
  Seconds time_left_;
  bool started_ = false;
  bool busy_ = true;
  Descriptor socket_;
  std::string received_;
  std::optional<ProcessTree> process_;
};

}  // namespace tbench
