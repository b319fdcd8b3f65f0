// How a node's algorithm is settled: by a race, by what the machine remembers, and by a baseline.

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

constexpr std::string_view kConvolution =
    "{op: conv2d, shape: 1x64x24x24, filters: 64, kernel: 3, padding: 1, threads: 1, method: plain, iterations: 2, "
    "max_error: off}";

std::filesystem::path remembered_in(const std::filesystem::path& cache) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache)) {
    if (entry.path().filename().string().starts_with("algorithms-")) return entry.path();
  }
  return {};
}

TEST_CASE("a race's winner is remembered, and a baseline's choice comes before it") {
  const ScratchFolder folder;
  const CliSettings settings{.environment = {{"TBENCH_CACHE", folder.path().string()}}};
  const auto run_with = [&](const std::string& command, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {command, "--case", std::string(kConvolution)});
    return tbench_json(flags, settings);
  };
  const auto algorithm_in = [](const CliRun& run) { return run.result()["placement"][0]["algorithm"]; };

  CHECK(algorithm_in(run_with("plan")) == "winograd4");
  CHECK(remembered_in(folder.path()).empty());
  const CliRun first = run_with("run");
  const std::filesystem::path file = remembered_in(folder.path());
  Json remembered = Json::parse(read_file(file));
  REQUIRE(remembered.size() == 1);
  CHECK(remembered.front() == algorithm_in(first));

  remembered.front() = algorithm_in(first) == "onednn" ? "winograd4" : "onednn";
  write_file(file, remembered.dump());
  CHECK(algorithm_in(run_with("plan")) == remembered.front());
  CHECK(algorithm_in(run_with("run")) == remembered.front());
  const std::string baseline = folder.write("baseline.json", first.json.dump()).string();
  CHECK(algorithm_in(run_with("run", {"--baseline", baseline})) == algorithm_in(first));

  write_file(file, "[damaged");
  CHECK(run_with("run").code == 0);
  CHECK(Json::parse(read_file(file)).size() == 1);
}

TEST_CASE("a network's rivals race on weights that were folded and packed") {
  const ScratchFolder folder;
  const CliRun run = run_suite_text(
      "cases: [{model: resnet18, batch: 1, image: 32, threads: 1, method: plain, iterations: 1, max_error: off}]", {},
      {.environment = {{"TBENCH_CACHE", folder.path().string()}}});
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(Json::parse(read_file(remembered_in(folder.path()))).size() >= 4);  // a 3x3 convolution of each width
}

}  // namespace
}  // namespace tbench::test
