#include "run/waiting.hpp"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>
#include <vector>

#include "base/descriptor.hpp"

namespace tbench {
namespace {

Channel interrupts;
std::atomic<int> first_signal = 0;
std::atomic<double> first_signal_time = 0;

void on_signal(int signal) {
  const double time = now().time_since_epoch().count();
  if (first_signal == 0) {
    first_signal_time = time;
    first_signal = signal;
    write_all(interrupts.theirs.get(), "!");
  } else if (time > first_signal_time + 1) {  // `timeout` and CI runners send one signal twice
    std::signal(signal, SIG_DFL);
    raise(signal);
  }
}

}  // namespace

std::string utc_now() {
  const std::time_t time = std::time(nullptr);
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &parts))};
}

std::optional<int> wait_for_any(std::initializer_list<int> descriptors, Moment deadline) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  do {
    const double milliseconds = std::clamp(std::ceil((deadline - now()).count() * 1e3), 0.0, 1e9);
    poll(watched.data(), watched.size(), static_cast<int>(milliseconds));
    for (const pollfd& one : watched) {
      if (one.revents != 0) return one.fd;
    }
  } while (now() < deadline);
  return std::nullopt;
}

void catch_interrupts() {
  interrupts = pipe_from_child();
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

int interrupt_descriptor() { return interrupts.ours.get(); }

void throw_if_interrupted() {
  if (first_signal != 0) throw Interrupted{first_signal};
}

}  // namespace tbench
