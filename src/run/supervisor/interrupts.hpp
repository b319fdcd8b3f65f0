#pragma once

namespace tbench {

/// The user asked to stop. It is no std::exception, so that nothing takes it for the failure of a case.
struct Interrupted {
  int signal = 0;
  int exit_code() const { return 128 + signal; }
};

/// From now on SIGINT, SIGTERM and SIGHUP interrupt the supervisor's waits instead of ending it. Another such signal, a
/// second or more after the first, does end it. Neither does a reader of the output that hangs up.
void catch_interrupts();
/// Has data once a signal came; negative before `catch_interrupts`.
int interrupt_descriptor();
void throw_if_interrupted();
bool was_interrupted();

/// While one lives, a first signal does end the program. For a wait on a pipe, when no worker and no result is at
/// stake.
class StoppableWait {
 public:
  StoppableWait();
  ~StoppableWait();
  StoppableWait(const StoppableWait&) = delete;
  StoppableWait& operator=(const StoppableWait&) = delete;
};

}  // namespace tbench
