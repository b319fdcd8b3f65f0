#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace tbench {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) entries.push_back(name + "=" + value);
  return entries;
}

/// What posix_spawn does in the child before the program starts.
struct SpawnSettings {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  std::vector<Descriptor> sources;

  explicit SpawnSettings(const std::map<int, int>& descriptors) {
    posix_spawn_file_actions_init(&actions);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    }
    for (const auto& [theirs, ours] : descriptors) {
      // Copied above every target first, so that filling one target cannot overwrite the source of another.
      sources.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, std::max(descriptors.rbegin()->first, STDERR_FILENO) + 1));
      posix_spawn_file_actions_adddup2(&actions, sources.back().get(), theirs);
    }

    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  }
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }
};

std::string signal_name(int signal) {
  static const std::map<int, std::string> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},
      {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"}, {SIGPIPE, "SIGPIPE"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"}};
  return names.contains(signal) ? names.at(signal) : fmt::format("signal {}", signal);
}

}  // namespace

Exit Exit::from_wait_status(int status) {
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

std::string Exit::text() const {
  if (signal != 0) return fmt::format("was killed by {} ({})", signal_name(signal), strsignal(signal));
  return fmt::format("exited with code {}", code);
}

Process::Process(const ProcessSpec& spec) {
  std::vector<std::string> arguments = spec.arguments;
  // posix_spawn cannot change the folder before glibc 2.29.
  if (!spec.folder.empty()) {
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", spec.folder});
  }
  std::vector<std::string> environment = environment_with(spec.environment);
  const SpawnSettings settings(spec.descriptors);
  const int error = posix_spawnp(&id_, arguments.at(0).c_str(), &settings.actions, &settings.attributes,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
  if (error != 0) throw Error("cannot start {}: {}", arguments[0], std::strerror(error));
}

Process::~Process() {
  if (exit_) return;
  kill(-id_, SIGKILL);
  wait();
}

Exit Process::wait() {
  if (!exit_) {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    exit_ = Exit::from_wait_status(status);
  }
  return *exit_;
}

ProcessOutput run_process(ProcessSpec spec) {
  Channel out = pipe_from_child();
  Channel err = pipe_from_child();
  spec.descriptors[STDOUT_FILENO] = out.theirs.get();
  spec.descriptors[STDERR_FILENO] = err.theirs.get();
  Process process(spec);
  out.theirs.close();
  err.theirs.close();

  ProcessOutput output;
  while (out.ours.is_open() || err.ours.is_open()) {
    pollfd ready[] = {{out.ours.get(), POLLIN}, {err.ours.get(), POLLIN}};
    poll(ready, 2, -1);
    if (ready[0].revents != 0 && !read_some(out.ours.get(), output.out)) out.ours.close();
    if (ready[1].revents != 0 && !read_some(err.ours.get(), output.err)) err.ours.close();
  }
  output.exit = process.wait();
  return output;
}

std::optional<std::filesystem::path> find_program(const std::string& name, const char* path) {
  if (path == nullptr) path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    auto file = std::filesystem::path(folder) / name;
    std::error_code error;
    if (access(file.c_str(), X_OK) == 0 && !std::filesystem::is_directory(file, error)) return file;
  }
  return std::nullopt;
}

}  // namespace tbench
