#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>

namespace tbench {

using Seconds = std::chrono::duration<double>;
using Moment = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

inline Moment now() { return std::chrono::steady_clock::now(); }

/// Such as 2026-01-31T09:30:00Z.
std::string utc_now();

/// The first of `descriptors` that has data or was closed by its writer; nothing at the deadline.
std::optional<int> wait_for_any(std::initializer_list<int> descriptors, Moment deadline);

/// The user asked to stop. It is no std::exception, so that nothing takes it for the failure of a case.
struct Interrupted {
  int signal = 0;
  int exit_code() const { return 128 + signal; }
};

/// From now on SIGINT, SIGTERM and SIGHUP interrupt the supervisor's waits instead of ending it. Another such signal, a
/// second or more after the first, does end it.
void catch_interrupts();
/// Has data once a signal came; negative before `catch_interrupts`.
int interrupt_descriptor();
void throw_if_interrupted();

}  // namespace tbench
