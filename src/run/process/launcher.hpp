#pragma once

// Starting processes through Open MPI's `mpiexec`.

#include <map>
#include <string>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// The ranks of a job on one host.
struct Slots {
  std::string host;  ///< empty for this machine
  int count = 1;
};

int total_ranks(const std::vector<Slots>& job);
/// Whether it needs `mpiexec`: anything but one process on this machine.
bool is_launched(const std::vector<Slots>& job);

/// A case's `env`.
std::map<std::string, std::string> environment_of(const Params& params);

/// The arguments that go before a program's to start `job`, each rank with `environment` added to its own.
/// None for one process on this machine. Throws an Error if there is no `mpiexec`.
std::vector<std::string> launcher_for(const std::vector<Slots>& job,
                                      const std::map<std::string, std::string>& environment = {});
/// The part of `environment` that those arguments only name, and that `mpiexec` must find in its own.
std::map<std::string, std::string> environment_for_launcher(std::map<std::string, std::string> environment);

/// Takes the traces of the job that this process is in out of its environment, so that its children can start their
/// own.
void leave_launcher_environment();

}  // namespace tbench
