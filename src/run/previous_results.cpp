#include "run/previous_results.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "results/result_json.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

bool is_worth_keeping(const fs::path& file, const fs::path& copy) {
  try {
    return load_results(file, WithSamples::no).complete;
  } catch (const UsageError&) {
    // Such as a later version's results. They may be of value, though of less than a copy that is already there.
    return !fs::exists(copy) && fs::file_size(file) > 0 && fs::file_size(file) <= kLargestFileBytes;
  }
}

}  // namespace

PreviousResults::PreviousResults(const fs::path& file, std::span<const fs::path> in_use) {
  if (file.empty() || !fs::exists(file)) return;
  const fs::path copy = previous_of(file);
  const bool is_in_use = is_among(copy, in_use);
  if (is_worth_keeping(file, copy)) {
    if (is_in_use) {
      throw UsageError(
          "{} is needed as the backup of {} until this run is complete, but the run uses that name too. Rename it",
          copy.string(), file.string());
    }
    copy_to_disk(file, copy);
  }
  if (!is_in_use && fs::exists(copy)) copy_ = copy;
}

void PreviousResults::discard() const {
  if (std::error_code ignored; !copy_.empty()) fs::remove(copy_, ignored);
}

void PreviousResults::mention() const {
  if (!copy_.empty()) notice("tbench: the results of the earlier run are in {}", copy_.string());
}

}  // namespace tbench
