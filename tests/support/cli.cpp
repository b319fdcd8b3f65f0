#include "support/cli.hpp"

#include <fmt/format.h>
#include <filesystem>

#include "base/error.hpp"
#include "support/files.hpp"

namespace tbench::test {

const Json& CliRun::result(size_t index) const {
  if (!json.contains("cases") || index >= json["cases"].size()) throw Error("no case {} after {}", index, text());
  return json["cases"][index];
}

std::string CliRun::text() const { return fmt::format("exit code {}\nstdout:\n{}\nstderr:\n{}", code, out, err); }

ProcessSpec tbench_spec(const std::vector<std::string>& arguments, const CliSettings& settings) {
  ProcessSpec spec{.arguments = arguments, .environment = settings.environment, .folder = settings.folder};
  spec.arguments.insert(spec.arguments.begin(), build_folder() / "bin/tbench");
  spec.environment.try_emplace("TBENCH_CACHE", build_folder() / "tests/cache");
  spec.environment.try_emplace("TEST_CONFIG", "");
  return spec;
}

CliRun tbench_cli(const std::vector<std::string>& arguments, const CliSettings& settings) {
  auto [exit, out, err] = run_process(tbench_spec(arguments, settings));
  return {.code = exit.signal != 0 ? 128 + exit.signal : exit.code, .out = std::move(out), .err = std::move(err)};
}

CliRun tbench_json(std::vector<std::string> arguments, const CliSettings& settings) {
  const ScratchFolder folder;
  const auto file = folder.path() / "results.json";
  arguments.insert(arguments.end(), {"--json", file});
  CliRun run = tbench_cli(arguments, settings);
  if (std::filesystem::exists(file)) run.json = Json::parse(file_text(file));
  return run;
}

CliRun run_suite_text(std::string_view yaml, std::vector<std::string> flags, const CliSettings& settings) {
  const ScratchFolder folder;
  flags.insert(flags.begin(), {"run", folder.write("suite.yaml", yaml)});
  return tbench_json(std::move(flags), settings);
}

}  // namespace tbench::test
