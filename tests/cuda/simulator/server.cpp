// What the processes of one simulated server share. See kServerVariable.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "simulator.hpp"

namespace tbench::simulator {
namespace {

namespace fs = std::filesystem;

/// Empty for a process that is alone.
fs::path server_folder() {
  const char* folder = std::getenv(kServerVariable);
  return folder != nullptr ? folder : "";
}

std::string prefix_of(int gpu) { return "user-of-" + std::to_string(gpu) + "-"; }

std::set<int> opened;

}  // namespace

bool server_has(const std::string& file) { return !server_folder().empty() && fs::exists(server_folder() / file); }

double slowness_of_gpu() {
  static const bool second_is_slow = server_has("second-gpu-is-slow");
  return second_is_slow && counters().device == 1 ? 2 : 1;
}

int users_of(int gpu) {
  if (server_folder().empty()) return 1;
  int count = 0;
  for (const auto& entry : fs::directory_iterator(server_folder())) {
    const fs::path& file = entry.path();
    if (!file.filename().string().starts_with(prefix_of(gpu))) continue;
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    count += flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    close(descriptor);
  }
  return count;
}

bool start_using(int gpu) {
  if (server_folder().empty() || opened.contains(gpu)) return true;
  if (server_has("exclusive") && users_of(gpu) > 0) return false;
  const fs::path file = server_folder() / (prefix_of(gpu) + std::to_string(getpid()));
  flock(open(file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600), LOCK_EX);  // until the process ends
  opened.insert(gpu);
  return true;
}

}  // namespace tbench::simulator
