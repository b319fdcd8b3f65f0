#include "machine/descendants.hpp"

#include <filesystem>
#include <string>

#include "base/files.hpp"
#include "machine/system_files.hpp"

namespace tbench {
namespace {

/// Absent if the thread has ended meanwhile.
std::optional<ThreadState> thread_state(const std::filesystem::path& folder) {
  // The fields of `stat` that follow the name, which may hold anything.
  constexpr size_t kState = 0, kProcessor = 36;
  const std::string stat = read_file_if_present(folder / "stat").value_or("");
  const std::vector<std::string> fields = pieces_of(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  if (fields.size() <= kProcessor) return std::nullopt;
  ThreadState state{.id = static_cast<int>(leading_number(stat).value_or(0))};
  if (fields[kState] == "R") state.cpu = static_cast<int>(leading_number(fields[kProcessor]).value_or(0));
  if (const std::vector<std::string> times = words_in(folder / "schedstat"); times.size() >= 2) {
    state.running_seconds = leading_number(times[0]).value_or(0) * 1e-9;
    state.queued_seconds = leading_number(times[1]).value_or(0) * 1e-9;
  }
  return state;
}

}  // namespace

std::vector<ThreadState> descendant_threads() {
  std::vector<ThreadState> threads;
  std::vector<std::string> processes{"self"};
  for (size_t next = 0; next < processes.size(); ++next) {
    std::error_code ended;
    for (std::filesystem::directory_iterator task("/proc/" + processes[next] + "/task", ended), last; task != last;
         task.increment(ended)) {
      for (std::string& child : words_in(task->path() / "children")) processes.push_back(std::move(child));
      if (next == 0) continue;
      if (const auto state = thread_state(task->path())) threads.push_back(*state);
    }
  }
  return threads;
}

}  // namespace tbench
