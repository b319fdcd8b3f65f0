#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/cli.hpp"

using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("--version names the libraries") {
  const CliRun run = tbench_cli({"--version"});
  CHECK(run.code == 0);
  CHECK_THAT(run.out, ContainsSubstring("tbench 1.") && ContainsSubstring("oneDNN 3."));
}
