#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "base/process.hpp"

namespace tbench::test {

struct CliSettings {
  std::map<std::string, std::string> environment;
  std::filesystem::path folder;
};

struct CliRun {
  int code = 0;  ///< 128 and the signal, if one killed it
  std::string out;
  std::string err;
  /// What `--json` wrote, for `tbench_json`; null if it wrote nothing.
  Json json;

  /// The case of that number in `json`. Throws with the program's output if there is none.
  const Json& result(size_t index = 0) const;
  /// For INFO: the exit code and all that was printed.
  std::string text() const;
};

/// How to start the real program. Its cache folder is in the build folder, and shared by all tests.
ProcessSpec tbench_spec(const std::vector<std::string>& arguments, const CliSettings& settings = {});

/// Runs the real program to its end.
CliRun tbench_cli(const std::vector<std::string>& arguments, const CliSettings& settings = {});
/// The same with `--json FILE` added, and that file read.
CliRun tbench_json(std::vector<std::string> arguments, const CliSettings& settings = {});
/// `tbench run` of a suite with this text, with its results read.
CliRun run_suite_text(std::string_view yaml, std::vector<std::string> flags = {}, const CliSettings& settings = {});

}  // namespace tbench::test
