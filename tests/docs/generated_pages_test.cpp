// The pages that the program writes must be current, and true.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <set>

#include "graph/op.hpp"
#include "run/op_support.hpp"
#include "suite/keys/key_reference.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

struct Claim {
  std::string case_text;
  Support support;
};

/// What the page says of each op in each dtype and pass that a suite may give it.
std::vector<Claim> claims_for(DeviceKind device) {
  std::vector<Claim> claims;
  std::set<std::pair<OpKind, DType>> seen;
  for (const suite::KeyTable& table : suite::key_tables()) {
    if (table.kind != suite::Kind::op) continue;
    const std::string example = suite::example_of(table);
    for (const DTypeTraits& dtype : all_dtypes()) {
      // A plan for a GPU compiles its kernels, so there one op stands for its kind.
      if (device == DeviceKind::cuda && !seen.emplace(find_op(table.subject)->kind, dtype.dtype).second) continue;
      for (const std::string_view pass : {"forward", "backward"}) {
        const std::optional<Graph> graph = graph_of(example, dtype.name, pass);
        if (!graph) continue;
        claims.push_back({fmt::format("{{dtype: {}, pass: {}, {}", dtype.name, pass, example.substr(1)),
                          support_of(*graph, device)});
      }
    }
  }
  return claims;
}

void check_against_plan(const std::vector<Claim>& claims, std::vector<std::string> flags, const CliSettings& settings) {
  std::string suite = "cases:\n";
  for (const Claim& claim : claims) suite += fmt::format("  - {}\n", claim.case_text);
  const ScratchFolder folder;
  flags.insert(flags.begin(), {"plan", folder.write("suite.yaml", suite)});
  const CliRun plan = tbench_json(flags, settings);
  REQUIRE(claims.size() > 100);
  for (size_t index = 0; index < claims.size(); ++index) {
    const Json& result = plan.result(index);
    CAPTURE(claims[index].case_text, result["reason"].dump());
#ifndef __x86_64__
    if (claims[index].support == Support::if_the_cpu_has_the_type) continue;
#endif
    CHECK((result["status"] == "planned") == (claims[index].support == Support::yes));
  }
}

TEST_CASE("the generated pages are current") {
  const auto [page, command, flag] = GENERATE(table<std::string, std::string, std::string>({
      {"docs/reference.md", "ops", "--markdown"},
      {"docs/support.md", "ops", "--support"},
      {"docs/commands.md", "help", "--markdown"},
  }));
  INFO(fmt::format("write it again with: scripts/tbench {} {} > {}", command, flag, page));
  CHECK((file_text(source_folder() / page) == tbench_cli({command, flag}).out));
}

TEST_CASE("a CPU without half types plans just what the table of supported ops promises for any CPU") {
  check_against_plan(claims_for(DeviceKind::cpu), {}, {.environment = {{"ONEDNN_MAX_CPU_ISA", "SSE41"}}});
}

TEST_CASE("a GPU plans what the table of supported ops promises") {
  if (!exists(build_folder() / "lib/tbench/libtbench_cuda.so")) SKIP("the CUDA module was not built");
  check_against_plan(claims_for(DeviceKind::cuda), {"--device", "cuda", "--for-gpu", "h100"}, {});
}

}  // namespace
}  // namespace tbench::test
