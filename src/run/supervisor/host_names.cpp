#include "run/supervisor/host_names.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tbench {
namespace {

constexpr size_t kLargestHostFile = 16'000'000;

/// The first word of each line, as in MPI's and Slurm's host files.
std::vector<std::string> names_in_file(const std::string& path) {
  std::vector<std::string> names;
  std::string text = as_utf8(read_file(path, kLargestHostFile));
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  std::string second;
  for (std::string line, name; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    if (words >> name) names.push_back(name);
    words >> second;
  }
  // What follows a name in a host file is `slots=8`, or a count.
  if (names.size() == 1 && second.find('=') == std::string::npos && !std::ranges::all_of(second, is_digit)) {
    throw UsageError("--hosts: {} has '{}' and '{}' on one line; put each host on a line of its own", path, names[0],
                     second);
  }
  return names;
}

std::vector<std::string> names_in_list(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    if (!trimmed(item).empty()) names.emplace_back(trimmed(item));
  }
  return names;
}

void check_host_name(const std::string& name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == '@';
  };
  if (std::ranges::all_of(name, allowed) && !name.starts_with('-')) return;
  throw UsageError("--hosts: '{}' is not a host name; {}", name,
                   name.find(':') != std::string::npos ? "the key `ranks` gives the processes on each host"
                                                       : "write them all out as a,b,c, or name a file as @FILE");
}

}  // namespace

std::vector<std::string> host_names(const std::string& list) {
  std::vector<std::string> names;
  for (std::string& name : list.starts_with('@') ? names_in_file(list.substr(1)) : names_in_list(list)) {
    check_host_name(name);
    // A scheduler's file names a host once for each of its slots.
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  if (names.empty()) throw UsageError("--hosts: '{}' names no host", list);
  return names;
}

}  // namespace tbench
