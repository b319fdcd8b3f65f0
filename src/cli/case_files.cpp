#include "cli/case_files.hpp"

#include <set>

namespace tbench {

namespace fs = std::filesystem;

std::vector<fs::path> files_read_by(const Suite& suite) {
  std::set<fs::path> files(suite.files.begin(), suite.files.end());
  for (const Case& one : suite.cases) {
    if (one.is_command()) continue;
    const std::string impl = one.params.text("impl");
    if (const size_t colon = impl.rfind(':'); colon != std::string::npos) files.insert(impl.substr(0, colon));
    if (!one.params.has("data")) continue;
    const Params data = one.params.mapping("data");
    for (const std::string& input : data.keys()) files.insert(data.mapping(input).text("file"));
  }
  return {files.begin(), files.end()};
}

std::vector<fs::path> logs_of(const Suite& suite) {
  std::set<fs::path> logs;
  for (const Case& one : suite.cases) {
    if (one.params.has("log")) logs.insert(one.params.text("log"));
  }
  return {logs.begin(), logs.end()};
}

}  // namespace tbench
