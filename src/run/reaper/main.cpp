// reaper GRACE_MILLISECONDS PROGRAM [ARGUMENT...]
//
// Runs a program, and ends it and all its descendants once the other end of the reaper's socket is closed. That happens
// however tbench ends, `kill -9` included. Descendants cannot leave by `setsid` or by forking twice, since the reaper
// adopts orphans. It is a program of its own, and a small one, because a child inherits its parent's peak memory.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "run/reaper/report.hpp"

namespace tbench {
namespace {

/// A process that is stuck in a driver, or belongs to another user, cannot be killed.
constexpr double kSecondsToGiveUp = 10;
constexpr int kPauseMicroseconds = 1000;
/// Nor does it stop, and a debugger may hide that it did.
constexpr double kSecondsToFreeze = 1;

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

double seconds_in(const timeval& time) { return time.tv_sec + time.tv_usec * 1e-6; }

void send_report(const ExitReport& report) { send(kReaperDescriptor, &report, sizeof report, MSG_NOSIGNAL); }

[[noreturn]] void become(char** arguments) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(arguments[0], arguments);
  send_report({.start_error = errno});
  _exit(127);
}

struct Program {
  pid_t id = 0;
  double started = 0;
  /// Once its process group is empty, the number may be given to a stranger.
  bool has_group = true;
};

/// Collects the children that have ended, and reports on `program` if it is among them. False if none is left.
bool reap(Program& program) {
  while (true) {
    int status = 0;
    rusage usage{};
    const pid_t ended = wait4(-1, &status, WNOHANG, &usage);
    if (ended <= 0) {
      program.has_group = program.has_group && kill(-program.id, 0) == 0;
      return ended == 0;
    }
    if (ended != program.id) continue;
    send_report({.wait_status = status,
                 .process_group = program.id,
                 .seconds = now() - program.started,
                 .cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime),
                 .peak_memory = usage.ru_maxrss * 1024});
  }
}

pid_t parent_of(pid_t process) {
  char text[256];
  std::snprintf(text, sizeof text, "/proc/%d/stat", process);
  const int file = open(text, O_RDONLY);
  if (file < 0) return 0;
  const ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  text[size > 0 ? size : 0] = '\0';
  const char* name_end = std::strrchr(text, ')');  // "pid (name) state parent ..."
  return name_end != nullptr ? std::strtol(name_end + sizeof ") S", nullptr, 10) : 0;
}

/// Only children, whose numbers cannot be reused before we reap them. Their own children then become ours.
void kill_children() {
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return;
  while (const dirent* entry = readdir(processes)) {
    const pid_t process = std::strtol(entry->d_name, nullptr, 10);
    if (process > 0 && parent_of(process) == getpid()) kill(process, SIGKILL);
  }
  closedir(processes);
}

void signal_group(const Program& program, int signal) {
  if (program.has_group) kill(-program.id, signal);
}

/// Answers once the program's last thread has stopped.
void freeze(const Program& program) {
  signal_group(program, SIGSTOP);
  for (const double asked = now(); now() < asked + kSecondsToFreeze; usleep(20)) {
    siginfo_t change{};
    if (waitid(P_PID, program.id, &change, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) != 0 || change.si_pid != 0) break;
  }
  send_report({.answers_freeze = true});
}

/// False if the socket is closed.
bool follow_order(const Program& program) {
  Order order{};
  if (read(kReaperDescriptor, &order, sizeof order) <= 0) return false;
  if (order == Order::freeze) freeze(program);
  if (order == Order::thaw) signal_group(program, SIGCONT);
  return true;
}

void end_all(Program& program, double grace) {
  if (!reap(program)) return;
  const double asked = now();
  signal_group(program, SIGTERM);
  signal_group(program, SIGCONT);
  while (reap(program) && program.has_group && now() < asked + grace) usleep(kPauseMicroseconds);
  while (reap(program) && now() < asked + grace + kSecondsToGiveUp) {
    kill_children();
    usleep(kPauseMicroseconds);
  }
}

/// Returns when the socket is closed, or when the reaper itself is told to end.
void watch(Program& program, int signals) {
  while (true) {
    pollfd ready[] = {{kReaperDescriptor, POLLIN, 0}, {signals, POLLIN, 0}};
    if (poll(ready, 2, -1) <= 0) continue;
    if (ready[0].revents != 0 && !follow_order(program)) return;
    if (ready[1].revents == 0) continue;
    signalfd_siginfo received{};
    if (read(signals, &received, sizeof received) > 0 && received.ssi_signo != SIGCHLD) return;
    reap(program);
  }
}

int run_and_reap(double grace, char** arguments) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t watched;
  sigemptyset(&watched);
  sigaddset(&watched, SIGCHLD);
  sigaddset(&watched, SIGHUP);
  sigaddset(&watched, SIGINT);
  sigaddset(&watched, SIGTERM);
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  const int signals = signalfd(-1, &watched, SFD_CLOEXEC);

  Program program{.started = now()};
  program.id = signals < 0 ? -1 : fork();
  if (program.id < 0) {
    send_report({.start_error = errno});
    return EXIT_FAILURE;
  }
  if (program.id == 0) become(arguments);
  setpgid(program.id, program.id);  // here too, so that the group exists before it is signalled
  close(STDIN_FILENO);
  close(STDOUT_FILENO);

  watch(program, signals);
  end_all(program, grace);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace tbench

int main(int count, char** arguments) {
  if (count < 3 || fcntl(tbench::kReaperDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("This program is a part of tbench, which starts it.\n", stderr);
    return EXIT_FAILURE;
  }
  return tbench::run_and_reap(std::strtol(arguments[1], nullptr, 10) / 1000.0, arguments + 2);
}
