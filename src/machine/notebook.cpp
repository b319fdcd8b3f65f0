#include "machine/notebook.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "machine/description.hpp"

namespace tbench {
namespace {

std::filesystem::path note_file(std::string_view name) {
  static const std::string machine = machine_key();
  return cache_folder() / "machines" / machine / fmt::format("{}.json", name);
}

}  // namespace

Json read_note_json(std::string_view name) {
  Json note = Json::parse(read_file_if_present(note_file(name)).value_or(""), nullptr, /*allow_exceptions=*/false);
  return note.is_discarded() ? Json() : note;
}

void write_note(std::string_view name, const Json& note) {
  try {
    write_file(note_file(name), json_text(note));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a read-only home is no reason to stop measuring
  }
}

}  // namespace tbench
