#pragma once

#include <functional>
#include <string>

#include "support/cli.hpp"

namespace tbench::test {

/// Finds all that a run of tbench started, by a variable of the environment that they inherit.
class ProcessMark {
 public:
  ProcessMark();

  CliSettings settings() const { return {.environment = {{"TBENCH_TEST_MARK", value_}}}; }
  /// The command lines of those that are alive, one to a line.
  std::string survivors() const;

 private:
  std::string value_;
};

/// Waits until `condition` holds. False if it does not within a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace tbench::test
