#include "run/git/checkout.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/files.hpp"
#include "base/notice.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "machine/system_files.hpp"
#include "run/command/shell.hpp"
#include "run/process/output_text.hpp"
#include "run/process/process_tree.hpp"
#include "run/supervisor/host.hpp"
#include "run/supervisor/interrupts.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// Of one repository. A bisection of a thousand commits uses about this many.
constexpr size_t kKeptCheckouts = 12;
constexpr size_t kShownBuildLines = 30;
constexpr Seconds kBuildGrace{2};

/// A checkout's `.lock`, `.log` or `.ready` file.
fs::path beside_checkout(fs::path root, std::string_view extension) { return root += extension; }

Descriptor open_in_cache(const fs::path& file, int flags) {
  Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | flags, 0666));
  if (!opened.is_open()) throw Error("cannot write {}: {}; set TBENCH_CACHE", file.string(), std::strerror(errno));
  return opened;
}

bool try_lock(const Descriptor& file, int kind) {
  if (flock(file.get(), kind | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw Error("cannot lock a file in the cache: {}; set TBENCH_CACHE", std::strerror(errno));
  return false;
}

/// What a build depends on besides its files, as far as can be known. Two sides must not differ in it.
std::string build_identity(const BuildSettings& settings) {
  static const Params machine = meet_host("", {}, false).machine;
  std::string text = machine.json().value("cpu", Json()).dump() + machine.json().value("features", Json()).dump();
  std::vector<std::string> variables{"PATH",     "CC",      "CXX",       "CFLAGS",   "CXXFLAGS",
                                     "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "MAKEFLAGS"};
  for (const std::string& command : settings.commands) {
    text += command + '\0';
    for (size_t at = command.find('$'); at != std::string::npos; at = command.find('$', at + 1)) {
      const auto name = command.begin() + at + (command[at + 1] == '{' ? 2 : 1);
      variables.emplace_back(name, std::find_if_not(name, command.end(), is_word_character));
    }
  }
  for (const std::string& name : variables)
    text += fmt::format("{}\n", getenv(name.c_str()) ? getenv(name.c_str()) : "");
  for (const char* compiler : {"cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "rustc"}) {
    if (const auto file = find_program(compiler))
      text += fmt::format("{} {}\n", compiler, fs::last_write_time(*file).time_since_epoch().count());
  }
  return text;
}

/// The locks' files stay, since another tbench may have one open.
void remove_least_used(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> checkouts;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory(gone))
      checkouts.emplace_back(fs::last_write_time(beside_checkout(entry, ".lock"), gone), entry);
  }
  std::ranges::sort(checkouts, std::greater());
  for (const fs::path& root : checkouts | std::views::drop(kKeptCheckouts) | std::views::values) {
    const Descriptor lock = open_in_cache(beside_checkout(root, ".lock"), 0);
    if (!try_lock(lock, LOCK_EX)) continue;
    for (const char* extension : {".ready", ".log", ""}) fs::remove_all(beside_checkout(root, extension), gone);
  }
}

std::string end_of_build_output(std::string_view output) {
  const std::vector<std::string> lines = pieces_of(plain_lines(output), "\n");
  std::string text;
  for (const std::string& line : lines | std::views::drop(lines.size() - std::min(lines.size(), kShownBuildLines)))
    text += "\n  " + line;
  return text;
}

}  // namespace

Checkout::Checkout(const Snapshot& snapshot, const BuildSettings& settings, std::string title)
    : title_(std::move(title)) {
  // All names have one length, since that of a path or a variable can move a program's stack, and so its time.
  const auto name_for = [](const std::string& identity) { return sha256(identity).substr(0, 16); };
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(cache_folder())) / "checkouts" / name_for(snapshot.repository.git_folder);
  std::error_code told_by_the_lock;
  fs::create_directories(folder, told_by_the_lock);
  root_ = folder / name_for(snapshot.identity() + build_identity(settings));
  lock_ = open_in_cache(beside_checkout(root_, ".lock"), 0);
  futimens(lock_.get(), nullptr);
  const auto is_ready = [&] { return exists(beside_checkout(root_, ".ready")) && exists(root_); };
  for (bool has_waited = false; !try_lock(lock_, LOCK_SH) || !is_ready();) {
    if (try_lock(lock_, LOCK_EX)) {
      if (!is_ready()) make(snapshot, settings);
      continue;
    }
    flock(lock_.get(), LOCK_UN);
    if (!std::exchange(has_waited, true)) notice("Waiting for another tbench, which is building {}", title_);
    wait_for_any({interrupt_descriptor()}, now() + Seconds(0.1));
    throw_if_interrupted();
  }
}

void Checkout::make(const Snapshot& snapshot, const BuildSettings& settings) const {
  if (!settings.quiet) notice("{} {}", settings.commands.empty() ? "Checking out" : "Building", title_);
  fs::remove(beside_checkout(root_, ".ready"));
  fs::remove_all(root_);
  snapshot.write_to(root_);
  remove_least_used(root_.parent_path());
  const Descriptor log = open_in_cache(beside_checkout(root_, ".log"), O_TRUNC);
  for (const std::string& command : settings.commands) build(command, log.get(), settings.verbose);
  write_file(beside_checkout(root_, ".ready"), "");
}

void Checkout::build(const std::string& command, int log, bool echo) const {
  const auto keep = [&](std::string_view output) {
    write_all(log, output);
    if (echo) write_all(STDERR_FILENO, output);
  };
  ProcessTree process({.arguments = outside_git_hooks(shell_arguments(command)), .folder = root_}, kBuildGrace,
                      {{}, keep, Mask()});
  wait_for_any({process.end_descriptor(), interrupt_descriptor()}, Moment::max());
  throw_if_interrupted();
  const Exit exit = Exit::from_wait_status(process.report().wait_status);
  process.stop();
  if (exit.ok()) return;
  throw BuildFailure("the build of {} {}. Its output, all of which is in {}:{}", title_, exit.text(),
                     beside_checkout(root_, ".log").string(), end_of_build_output(process.tail()));
}

}  // namespace tbench
