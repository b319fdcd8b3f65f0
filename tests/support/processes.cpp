#include "support/processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <random>
#include <thread>

#include "base/files.hpp"

namespace tbench::test {

ProcessMark::ProcessMark() : value_(std::to_string(getpid()) + "-" + std::to_string(std::random_device()())) {}

std::string ProcessMark::survivors() const {
  std::string found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string environment = read_file_if_present(entry.path() / "environ").value_or("");
    if (environment.find("TBENCH_TEST_MARK=" + value_) == std::string::npos) continue;
    found += read_file_if_present(entry.path() / "cmdline").value_or("") + "\n";
  }
  std::ranges::replace(found, '\0', ' ');
  return found;
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

}  // namespace tbench::test
