#include "machine/machine_cache.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "machine/description.hpp"

namespace tbench {
namespace {

std::filesystem::path cache_file(std::string_view name) {
  static const std::string machine = machine_key();
  return cache_folder() / "machines" / machine / fmt::format("{}.json", name);
}

}  // namespace

Json read_cached_json(std::string_view name) {
  Json entry = Json::parse(read_file_if_present(cache_file(name)).value_or(""), nullptr, /*allow_exceptions=*/false);
  return entry.is_discarded() ? Json() : entry;
}

void write_cached(std::string_view name, const Json& entry) {
  try {
    write_file(cache_file(name), json_text(entry));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a read-only home is no reason to stop measuring
  }
}

}  // namespace tbench
