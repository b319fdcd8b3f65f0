#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"

namespace tbench {

struct WorkerSpec {
  std::map<std::string, std::string> environment;
  /// `mpiexec` and its arguments, for a worker that is elsewhere or has several ranks.
  std::vector<std::string> launcher;
  int rank_count = 1;
  /// For all requests together. Time between them does not count, since a worker that waits is asleep.
  std::chrono::duration<double> timeout = std::chrono::minutes(15);
  /// How long it may take to tidy up when it is told to end.
  std::chrono::duration<double> grace = std::chrono::seconds(2);
  /// Keeps what it prints.
  std::filesystem::path log;
};

/// The supervisor's handle on a `tbench worker` process. With this object the worker ends, and all that it started.
class Worker {
 public:
  explicit Worker(const WorkerSpec& spec);
  ~Worker();

  /// Sends one of the requests of run/requests.hpp, and waits for its reply. What the worker throws is thrown here, as
  /// Unsupported or an Error. A crash or a time-out is an Error too, and the end of the worker. Throws Interrupted.
  Json ask(std::string_view request, const Json& arguments);

  bool alive() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tbench
