#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/notice.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

std::optional<int> descriptor_spelt(const fs::path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  const std::string name = path.filename();
  if (name.empty() || name.size() > 9 || name.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return std::stoi(name);
}

/// The open descriptor that a name such as /dev/stdout stands for. Opening it anew would lose its place in a file.
std::optional<int> descriptor_named(fs::path path) {
  if (path == "-") return STDOUT_FILENO;
  std::error_code error;
  for (int links = 0; links < kMaxLinks; ++links) {
    if (const auto descriptor = descriptor_spelt(fs::absolute(path, error).lexically_normal())) return descriptor;
    if (!fs::is_symlink(path, error)) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

/// Unlike `canonical`, this follows a link whose target does not exist yet.
fs::path link_target(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

Descriptor open_stream(const fs::path& path, bool may_wait) {
  Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
  if (stream.is_open()) fcntl(stream.get(), F_SETFL, 0);
  if (std::error_code error; stream.is_open() || errno != ENXIO || !fs::is_fifo(path, error)) return stream;
  if (!may_wait) throw Error("cannot write {}: it is a pipe that nobody reads", path.string());
  notice("tbench: {} is a pipe that nobody reads; waiting for a reader, or for Ctrl-C", path.string());
  return Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
}

bool write_to_stream(const fs::path& path, std::string_view content, bool may_wait) {
  if (const auto descriptor = descriptor_named(path)) {
    std::fflush(nullptr);
    return write_all(*descriptor, content);
  }
  const Descriptor stream = open_stream(path, may_wait);
  return stream.is_open() && write_all(stream.get(), content);
}

/// Some file systems report a full disk only when they are made to write.
bool reaches_disk(const Descriptor& file) { return fdatasync(file.get()) == 0 || errno == EINVAL; }

fs::path temporary_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".tbench-{}-{}.tmp", getpid(), random());
}

bool replace_file(const fs::path& target, std::string_view content) {
  const fs::path temporary = temporary_beside(target);
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) return false;
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode & 07777);
  const bool written = write_all(file.get(), content) && reaches_disk(file);
  if (written && rename(temporary.c_str(), target.c_str()) == 0) return true;
  const int cause = errno;
  unlink(temporary.c_str());
  errno = cause;
  return false;
}

}  // namespace

std::string read_file(const fs::path& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.is_open()) fstat(file.get(), &status);
  const auto too_large = [&] {
    return UsageError("{} is larger than the limit of {} MB", path.string(), max_bytes / 1'000'000);
  };
  if (S_ISREG(status.st_mode) && std::cmp_greater(status.st_size, max_bytes)) throw too_large();
  const bool is_endless = S_ISCHR(status.st_mode) && isatty(file.get()) == 0;  // such as /dev/zero
  std::string content;
  while (file.is_open() && read_some(file.get(), content)) {
    if (is_endless || content.size() > max_bytes) throw too_large();
  }
  if (errno == EISDIR) throw UsageError("{} is a folder; name a file in it", path.string());
  if (errno != 0) throw UsageError("cannot read {}: {}", path.string(), std::strerror(errno));
  return content;
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  while (file.is_open() && read_some(file.get(), content)) continue;
  if (errno != 0) return std::nullopt;
  return content;
}

bool is_stream(const fs::path& path) {
  std::error_code error;
  return descriptor_named(path) || fs::is_other(path, error);
}

bool is_stdout(const fs::path& path) { return descriptor_named(path) == STDOUT_FILENO; }

void write_file(const fs::path& path, std::string_view content, bool may_wait) {
  const bool stream = is_stream(path);
  const fs::path target = stream ? path : link_target(path);
  std::error_code error;
  if (!stream && target.has_parent_path()) fs::create_directories(target.parent_path(), error);
  if (error) throw Error("cannot make the folder of {}: {}", path.string(), error.message());
  if (!(stream ? write_to_stream(target, content, may_wait) : replace_file(target, content))) {
    throw Error("cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

void copy_to_disk(const fs::path& from, const fs::path& to) {
  const fs::path temporary = temporary_beside(to);
  std::error_code error;
  fs::copy_file(from, temporary, error);
  if (!error && !reaches_disk(Descriptor(open(temporary.c_str(), O_RDONLY | O_CLOEXEC))))
    error.assign(errno, std::generic_category());
  if (!error) fs::rename(temporary, to, error);
  if (!error) return;
  unlink(temporary.c_str());
  throw Error("cannot copy {} to {}: {}", from.string(), to.string(), error.message());
}

fs::path previous_of(const fs::path& file) { return file.string() + ".previous"; }

void check_writable(const fs::path& path) {
  const auto refuse = [&](const std::string& cause) { return UsageError("cannot write {}: {}", path.string(), cause); };
  if (path.empty()) throw UsageError("the name of an output file is empty");
  if (const auto descriptor = descriptor_named(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) throw refuse("it is not open for writing");
    return;
  }
  std::error_code error;
  if (fs::is_directory(path, error) || !path.has_filename()) throw refuse("it is a folder; name a file in it");
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw refuse(std::strerror(errno));
  if (is_stream(path)) return;

  fs::path folder = fs::absolute(link_target(path)).parent_path();
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  // Permissions do not tell: root has them all, even in /proc.
  std::string probe = folder / ".tbench-XXXXXX";
  const Descriptor file(mkostemp(probe.data(), O_CLOEXEC));
  if (!file.is_open())
    throw refuse(fmt::format("no file can be made in {} ({})", folder.string(), std::strerror(errno)));
  unlink(probe.c_str());
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code error;
  if (fs::equivalent(a, b, error)) return true;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(link_target(path), error), error);
  };
  const fs::path first = resolved(a);
  return !first.empty() && first == resolved(b);
}

bool is_among(const fs::path& file, std::span<const fs::path> files) {
  return std::ranges::any_of(files, [&](const fs::path& other) { return same_file(file, other); });
}

fs::path cache_folder() {
  const char* own = std::getenv("TBENCH_CACHE");
  if (own != nullptr && own[0] != '\0') return own;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return fs::path(cache) / "tbench";
  const char* home = std::getenv("HOME");
  if (home != nullptr && home[0] == '/') return fs::path(home) / ".cache/tbench";
  return fs::path(P_tmpdir) / fmt::format("tbench-{}", getuid());
}

namespace {

fs::path& known_program_file() {
  // Read once: after the file is replaced by a rebuild, the link ends in " (deleted)".
  static fs::path file = fs::read_symlink("/proc/self/exe");
  return file;
}

}  // namespace

fs::path program_file() { return known_program_file(); }

void set_program_file(fs::path file) { known_program_file() = std::move(file); }

fs::path program_folder() { return program_file().parent_path(); }

fs::path module_folder() { return program_folder().parent_path() / "lib/tbench"; }

}  // namespace tbench
