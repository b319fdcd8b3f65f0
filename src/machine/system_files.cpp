#include "machine/system_files.hpp"

#include <charconv>
#include <cstdint>
#include <fstream>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tbench {

std::vector<std::string> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string> lines_in(const std::filesystem::path& file) {
  return pieces_of(read_file_if_present(file).value_or(""), "\n");
}

std::vector<std::string> words_in(const std::filesystem::path& file) {
  return pieces_of(read_file_if_present(file).value_or(""), " \t\n");
}

std::optional<std::string> field_in(const std::filesystem::path& file, std::string_view name) {
  // Line by line, since the kernel takes long to write all of /proc/cpuinfo on a large machine.
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(name)) continue;
    const size_t value = line.find_first_not_of(" \t:=", name.size());
    if (value > name.size() && value != std::string::npos) return std::string(trimmed(line.substr(value)));
  }
  return std::nullopt;
}

std::optional<double> leading_number(const std::optional<std::string>& text) {
  int64_t number = 0;
  if (!text || std::from_chars(text->data(), text->data() + text->size(), number).ec != std::errc())
    return std::nullopt;
  return static_cast<double>(number);
}

std::optional<double> number_in(const std::filesystem::path& file) {
  return leading_number(read_file_if_present(file));
}

}  // namespace tbench
