#pragma once

// The interpreter that has loaded this worker. tbench_worker/main.py answers these calls.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/params.hpp"

namespace tbench::python {

struct Interpreter {
  /// From a request to its reply, both JSON. The reply lasts until the next call.
  const char* (*ask)(const char* request) = nullptr;
  /// Gives the seconds of that many calls, or a negative number for a failure.
  double (*run)(int64_t iterations) = nullptr;
  /// "cpu" or "cuda:N".
  std::string device;
};

void adopt(Interpreter interpreter);
/// Throws an Error if this process is no interpreter.
const Interpreter& interpreter();
bool is_in_interpreter();

/// Both throw what Python raised, as Unsupported or an Error.
Json ask(std::string_view request, Json arguments);
double run_calls(int64_t iterations);

}  // namespace tbench::python
