#pragma once

#include <string>

#include "base/ranks.hpp"

namespace tbench {

/// This process's part in an MPI job, which ends with the object. A failure of MPI ends the whole job.
class Job : public Ranks {
 public:
  virtual int local_size() const = 0;
  virtual std::string host() const = 0;

  /// Gives every rank the first one's `text`. The others sleep while they wait, since another case may be timed then.
  virtual void broadcast(std::string& text) = 0;
};

/// Rises with every change to Job or Ranks.
constexpr int kMpiModuleVersion = 1;

}  // namespace tbench

/// The module's entry point. Null unless `version` is its own.
extern "C" tbench::Job* tbench_join_job(int version);
