#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tbench {

struct ProcessSpec {
  /// The program, which is looked for on PATH, and its arguments.
  std::vector<std::string> arguments;
  /// Added to this process's environment.
  std::map<std::string, std::string> environment;
  /// Empty for the current one.
  std::filesystem::path folder;
  /// The child's descriptors, each with the one of ours that it is a copy of. Of 0, 1 and 2 the rest are /dev/null.
  std::map<int, int> descriptors;
};

/// How a process ended.
struct Exit {
  int code = 0;
  int signal = 0;  ///< 0 unless one killed it

  static Exit from_wait_status(int status);
  bool ok() const { return code == 0 && signal == 0; }
  /// Such as "exited with code 2" or "was killed by SIGSEGV (Segmentation fault)".
  std::string text() const;
};

/// A child in a session of its own, where the terminal's signals do not reach. Unless it was waited for, its process
/// group is killed with this object.
class Process {
 public:
  /// Throws an Error if the program cannot be started.
  explicit Process(const ProcessSpec& spec);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  Exit wait();

 private:
  pid_t id_ = 0;
  std::optional<Exit> exit_;
};

struct ProcessOutput {
  Exit exit;
  std::string out;
  std::string err;
};

/// Runs a program that prints little to its end.
ProcessOutput run_process(ProcessSpec spec);

/// The first executable file of that name on `path`, or else on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name, const char* path = nullptr);

}  // namespace tbench
