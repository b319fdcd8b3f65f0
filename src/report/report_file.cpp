#include "report/report_file.hpp"

#include "base/files.hpp"
#include "base/notice.hpp"
#include "report/report.hpp"

namespace tbench {

void replace_report(const std::filesystem::path& file, std::string_view text, bool is_stopped) {
  std::error_code absent;
  const uintmax_t size = std::filesystem::file_size(file, absent);
  const bool has_content = !absent && size > 0;
  const bool was_stopped = has_content && size <= kLargestFileBytes &&
                           read_file_if_present(file).value_or("").find(kStoppedRun) != std::string::npos;
  const std::filesystem::path copy = previous_of(file);
  if (is_stopped && has_content && !was_stopped) {
    copy_to_disk(file, copy);
    notice("tbench: the report of the earlier run is in {}", copy.string());
  }
  write_file(file, text);
  if (was_stopped && !is_stopped) std::filesystem::remove(copy, absent);
}

}  // namespace tbench
