#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "run/supervisor/host.hpp"
#include "run/supervisor/host_names.hpp"
#include "run/supervisor/outliers.hpp"
#include "support/files.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

namespace {

std::vector<Result> on_hosts(Better better, const std::vector<double>& averages, const Json& max_outlier = 0.1) {
  std::vector<Result> results;
  results.reserve(averages.size());
  for (const double average : averages) {
    results.push_back({.params = Params(Json{{"max_outlier", max_outlier}}),
                       .status = average > 0 ? Status::pass : Status::error,
                       .better = better,
                       .measurement = {.values = {average}},
                       .average = average,
                       .execution = {.host = "node" + std::to_string(results.size())}});
  }
  return results;
}

std::vector<size_t> slow_among(std::vector<Result> results) { return gate_slow_hosts(results); }

}  // namespace

TEST_CASE("a host fails when it is more than max_outlier slower than the median") {
  using Numbers = std::vector<size_t>;
  CHECK(slow_among(on_hosts(Better::higher, {100, 90, 100})).empty());
  CHECK(slow_among(on_hosts(Better::higher, {100, 89.9, 100, 100, 300})) == Numbers{1});
  CHECK(slow_among(on_hosts(Better::lower, {110.1, 100, 100, 100, 30})) == Numbers{0});
  CHECK(slow_among(on_hosts(Better::lower, {0, 0, 0, 100, 100})).empty());
  CHECK(slow_among(on_hosts(Better::lower, {500, 100, 100}, nullptr)).empty());

  std::vector<Result> results = on_hosts(Better::higher, {100, 100, 80});
  gate_slow_hosts(results);
  CHECK(results[2].status == Status::fail);
  CHECK(results[2].gate == Gate::outlier);
  CHECK_THAT(*results[2].reason, ContainsSubstring("host node2 is 20.0% slower"));
}

TEST_CASE("one slow GPU is named") {
  Result result = on_hosts(Better::higher, {300})[0];
  result.execution.ranks = {{"a", "cuda:0", {100, 102}}, {"a", "cuda:1", {70, 72}}, {"b", "cuda:0", {98, 100}}};
  name_slow_ranks(result);
  REQUIRE(result.warnings.size() == 1);
  CHECK_THAT(result.warnings[0], ContainsSubstring("rank 1 (cuda:1 on a) is 29.0% slower"));
}

TEST_CASE("hosts come from a list or from a host file") {
  const test::ScratchFolder folder;
  const auto file =
      folder.write("hosts", "\xEF\xBB\xBF# rack 1\r\nnode-1 slots=8\r\n\r\nnode-1\r\n  10.0.0.2  # spare");
  CHECK(host_names("@" + file.string()) == Names{"node-1", "10.0.0.2"});
  CHECK(host_names("@" + folder.write("mac", "a\rb\r").string()) == Names{"a", "b"});
  CHECK_THROWS_WITH(host_names("@" + folder.write("row", "a b c\n").string()), ContainsSubstring("a line of its own"));
  CHECK(host_names("a, b,c,") == Names{"a", "b", "c"});
  CHECK_THROWS_WITH(host_names("a:4"), ContainsSubstring("`ranks`"));
  for (const std::string bad : {"", ",", "-a", "a b", "node[1-4]", "@absent"})
    CHECK_THROWS_AS(host_names(bad), UsageError);
}

TEST_CASE("a host's GPUs give its ranks, and what it lacks is named") {
  const Host host{"dgx", Params::parse(R"({"cores": 64, "memory": 500000000000, "gpus": [{}, {}, {}]})")};
  const auto slots = [&](std::string_view params) { return slots_for(Params::parse(params), host).count; };
  CHECK(slots(R"({"ranks": "gpus", "require": {"gpus": 3, "cores": 64, "memory": 500000000000}})") == 3);
  CHECK_THROWS_WITH(slots(R"({"ranks": 1, "require": {"gpus": 4}})"), "`require` asks for gpus: 4, and host dgx has 3");
  CHECK_THROWS_WITH(slots(R"({"ranks": 1, "require": {"cores": 65}})"), ContainsSubstring("cores: 65"));
  CHECK_THROWS_WITH(slots(R"({"ranks": 1, "require": {"memory": 1000000000000}})"), ContainsSubstring("has 500GB"));

  const Host both[] = {host, {"small", Params::parse(R"({"cores": 8, "memory": 16000000000})")}};
  CHECK_THROWS_WITH(
      job_for(Params::parse(R"({"ranks": 1, "require": {"cores": 65, "memory": 32000000000, "gpus": 1}})"), both),
      "`require` asks for cores: 65, and host dgx has 64\n"
      "`require` asks for cores: 65, and host small has 8; for memory: 32GB, and host small has 16GB; for gpus: 1, and "
      "host small has 0");
}
