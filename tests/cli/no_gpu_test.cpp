#include <dlfcn.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "support/cli.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("with no driver a GPU case is an error that names it, and never falls back in silence") {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) SKIP("this machine has an NVIDIA driver");
  const CliRun run = run_suite_text(R"(
defaults: {shape: 64, method: plain, repeats: 1, iterations: 1}
cases:
  - {op: relu, device: cuda}
  - {op: relu, device: "cuda:each"}
  - {op: neg, device: cuda, optional: true}
  - {op: relu, device: auto}
)");
  INFO(run.text());
  CHECK(run.code == 3);
  for (const size_t index : {0, 1, 2}) {
    CHECK(run.result(index)["status"] == (index == 2 ? "skipped" : "error"));
    CHECK_THAT(run.result(index)["reason"].get<std::string>(), ContainsSubstring("no NVIDIA driver"));
  }
  CHECK(run.result(3)["placement"][0]["device"] == "cpu:0");
}

}  // namespace
}  // namespace tbench::test
