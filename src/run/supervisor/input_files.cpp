#include "run/supervisor/input_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "base/files.hpp"
#include "results/fingerprint.hpp"
#include "run/supervisor/named_files.hpp"

namespace tbench {
namespace {

constexpr int64_t kLargestHashed = 64'000'000;

struct stat status_of(const std::filesystem::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

/// Differs after any write, also one that puts the old time of the last change back.
std::string stamp_of(const struct stat& status) {
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace

std::string file_fingerprint(const std::filesystem::path& path) {
  const struct stat status = status_of(path);
  if (status.st_size > kLargestHashed)
    return fmt::format("{} bytes at {}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

  // The cases of a sweep name the same files.
  static std::mutex mutex;
  static std::map<std::string, std::string> hashes;
  const std::lock_guard lock(mutex);
  std::string& hash = hashes[stamp_of(status)];
  // The files of /proc and /sys have no size, and need have no end.
  if (hash.empty()) hash = fingerprint_of(status.st_size == 0 ? "" : read_file_if_present(path).value_or(""));
  return hash;
}

InputWatch::InputWatch(const Params& params) : params_(params) {
  for (const auto& [place, path] : files_named_by(params)) stamps_[place] = stamp_of(status_of(path));
}

std::vector<InputFile> InputWatch::inputs() const {
  std::vector<InputFile> inputs;
  for (const auto& [place, path] : files_named_by(params_)) {
    const auto before = stamps_.find(place);
    const bool was_written = before == stamps_.end() || before->second != stamp_of(status_of(path));
    if (!was_written || !params_.has("command") || access(path.c_str(), X_OK) == 0)
      inputs.push_back({place, file_fingerprint(path)});
  }
  return inputs;
}

}  // namespace tbench
