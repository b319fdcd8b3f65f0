#include "run/supervisor/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "run/process/waiting.hpp"

namespace tbench {
namespace {

Channel interrupts;
std::atomic<int> first_signal = 0;
std::atomic<double> first_signal_time = 0;
std::atomic<bool> is_stoppable = false;

void on_signal(int signal) {
  const double time = now().time_since_epoch().count();
  if (first_signal == 0) {
    if (is_stoppable) std::_Exit(Interrupted{signal}.exit_code());
    first_signal_time = time;
    first_signal = signal;
    write_all(interrupts.theirs.get(), "!");
  } else if (time > first_signal_time + 1) {  // `timeout` and CI runners send one signal twice
    std::signal(signal, SIG_DFL);
    raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  interrupts = pipe_from_child();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

int interrupt_descriptor() { return interrupts.ours.get(); }

void throw_if_interrupted() {
  if (first_signal != 0) throw Interrupted{first_signal};
}

bool was_interrupted() { return first_signal != 0; }

StoppableWait::StoppableWait() { is_stoppable = true; }

StoppableWait::~StoppableWait() { is_stoppable = false; }

}  // namespace tbench
