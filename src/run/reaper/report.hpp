#pragma once

#include <cstdint>

namespace tbench {

/// The reaper's socket. It takes Orders there, and sends one ExitReport when its program ends.
constexpr int kReaperDescriptor = 3;

/// For the program's process group.
enum class Order : uint8_t { freeze, thaw };

struct ExitReport {
  bool answers_freeze = false;  ///< and so tells of no exit
  int start_error = 0;          ///< errno, if the program could not be started
  int wait_status = 0;
  int process_group = 0;
  double seconds = 0;
  /// These two include the children that the program waited for.
  double cpu_seconds = 0;
  int64_t peak_memory = 0;  ///< resident bytes of the largest process
};

}  // namespace tbench
