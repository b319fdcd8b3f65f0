#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "base/npy.hpp"
#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/competitor.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

namespace {

void skip_without_mpi() {
  if (!exists(build_folder() / "lib/tbench/libtbench_mpi.so")) SKIP("tbench was built without Open MPI");
}

CliRun run_with_ranks(const std::string& keys, const std::vector<std::string>& flags = {},
                      const CliSettings& settings = {}) {
  skip_without_mpi();
  return run_suite_text("defaults: {iterations: 1, warmup: 0, method: plain, max_error: off}\ncases: [{" + keys + "}]",
                        flags, settings);
}

/// Up to a few thousand elements, from all over a saved output.
std::vector<double> saved(const fs::path& folder, int output) {
  const MappedNpy file(folder / fmt::format("out{}.npy", output));
  const int64_t count = element_count(file.array().shape);
  std::vector<double> values;
  for (int64_t i = count - 1; i >= 0; i -= count / 2000 + 1) values.push_back(file.array().at(i));
  return values;
}

/// They are the only input with one value for each of two images.
fs::path labels_in(const fs::path& folder) {
  for (int input = 0; true; ++input) {
    fs::path file = folder / fmt::format("in{}.npy", input);
    if (MappedNpy(file).array().shape == Shape{2}) return file;
  }
}

/// Runs three hosts, as network namespaces, for the length of one run of tbench.
CliRun run_on_fleet(const std::string& suite, const std::string& before, const ProcessMark& mark) {
  skip_without_mpi();
  const ScratchFolder folder;
  ProcessSpec spec = tbench_spec(
      {"run", folder.write("suite.yaml", suite), "--hosts", "node1,node2,node3", "--format", "json"}, mark.settings());
  spec.arguments.insert(spec.arguments.begin(), {"sh", source_folder() / "tests/support/fleet.sh", "sh", "-c",
                                                 before + R"(; exec "$@")", "sh"});
  const auto [exit, out, err] = run_process(spec);
  if (exit.code == 77) SKIP("network namespaces cannot be made here: " << err);
  return {.code = exit.code, .out = out, .err = err, .json = Json::parse(out, nullptr, false)};
}

}  // namespace

TEST_CASE("two ranks' summed gradients are those of their two batches, one after the other") {
  const ScratchFolder folder;
  const std::string keys =
      "model: resnet18, pass: train, batch: 2, image: 40, classes: 10, threads: 1, repeats: 1, check: false, ";
  // A first run settles the algorithms, so that all others round alike.
  const CliSettings settings{.environment = {{"TBENCH_CACHE", folder.path() / "cache"}}};
  REQUIRE(run_with_ranks(keys, {}, settings).code == 0);
  const CliRun both = run_with_ranks(keys + "ranks: 2", {"--save-tensors", folder.path() / "both"}, settings);
  INFO(both.text());
  REQUIRE(both.code == 0);
  CHECK(both.result()["unit"] == "images/sec");
  REQUIRE(both.result()["ranks"].size() == 2);
  for (const Json& rank : both.result()["ranks"]) {
    CHECK(rank["values"][0].get<double>() * 2 >= both.result()["average"].get<double>());
  }

  const fs::path of_rank[] = {folder.path() / "both/0", folder.path() / "both/0/rank1"};
  CHECK(file_text(of_rank[0] / "in0.npy") != file_text(of_rank[1] / "in0.npy"));
  for (const int rank : {0, 1}) {
    const std::string data = fmt::format("data: {{x: '{}', loss.labels: '{}'}}", (of_rank[rank] / "in0.npy").string(),
                                         labels_in(of_rank[rank]).string());
    const CliRun alone =
        run_with_ranks(keys + data, {"--save-tensors", folder.path() / std::to_string(rank)}, settings);
    INFO(alone.text());
    REQUIRE(alone.code == 0);
  }

  // After the loss, each weight is followed by its momentum, which after one step is the mean of the ranks' gradients.
  int output = 2;
  for (; exists(of_rank[0] / fmt::format("out{}.npy", output)); output += 2) {
    CAPTURE(output);
    const auto mean = saved(of_rank[0], output);
    const auto first = saved(folder.path() / "0/0", output);
    const auto second = saved(folder.path() / "1/0", output);
    double error = 0;
    double largest = 0;
    for (size_t i = 0; i < mean.size(); ++i) {
      error = std::max(error, std::abs(2 * mean[i] - first[i] - second[i]));
      largest = std::max(largest, std::abs(mean[i]));
    }
    CHECK(error < 1e-6 * largest);
    CHECK((saved(of_rank[0], output - 1) == saved(of_rank[1], output - 1)));
  }
  CHECK(output / 2 - 1 == 62);  // ResNet-18's tensors of parameters
}

TEST_CASE("training on ranks passes the check, which compares their weights") {
  const CliRun run = run_with_ranks(
      "graph: {inputs: {x: 4x16}, nodes: [{op: linear, features: 8}, {op: relu}, {op: linear, features: 4}]}, "
      "pass: train, ranks: 2, threads: 1");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result()["check"]["status"] == "ok");
  CHECK_THAT(run.result()["placement"].dump(), ContainsSubstring("MPI_Allreduce"));
}

TEST_CASE("an allreduce gives its bus bandwidth, and each rank's values") {
  const CliRun run = run_with_ranks("op: allreduce, shape: 1000, ranks: 3");
  INFO(run.text());
  REQUIRE(run.code == 0);
  const double microseconds = run.result()["average"];
  CHECK(run.result()["bus_bandwidth"].get<double>() == Approx(4000 * (4.0 / 3) / microseconds / 1e3));
  CHECK(run.result()["check"]["status"] == "ok");
  REQUIRE(run.result()["ranks"].size() == 3);
  CHECK(run.result()["ranks"][2]["values"].size() == 3);
}

TEST_CASE("one rank that dies, hangs or fails is the case's error, and leaves no process") {
  const auto [fault, more, status, reason] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"dies", "", "error", "a rank died"},
      {"hangs", "timeout: 500ms", "error", "timed out"},
      {"fails", "", "error", "rank 1 on "},
      {"lies", "", "wrong", "rank 1 on "},
  }));
  const ProcessMark mark;
  const std::string kernel = (build_folder() / "tests/cli/libfaulty_rank.so").string() + ":second_rank_" + fault;
  const CliRun run =
      run_with_ranks(fmt::format("op: copy, shape: 8, ranks: 2, impl: '{}', {}", kernel, more), {}, mark.settings());
  INFO(run.text());
  CHECK(run.result()["status"] == status);
  CHECK_THAT(run.result()["reason"], ContainsSubstring(reason));
  CHECK(mark.survivors() == "");
}

TEST_CASE("a command with ranks is started by mpiexec, and its setup once") {
  const CliRun run =
      run_with_ranks(R"(command: 'echo rank $OMPI_COMM_WORLD_RANK', setup: 'test -z "$OMPI_COMM_WORLD_SIZE"',
                                 ranks: 3, repeats: 1, metric: {regex: 'rank (\d)', pick: max})");
  INFO(run.text());
  CHECK(run.result()["average"] == 2);
}

TEST_CASE("on three hosts, ranks cross them and a slow host is named") {
  const ProcessMark mark;
  const CliRun run = run_on_fleet(R"(
defaults: {repeats: 1, iterations: 2}
cases:
  - {op: allreduce, shape: 1000, scope: cluster, threads: 1}
  - command: if [ $(hostname) = node2 ]; then echo 80; else echo 100; fi
    metric: {regex: '^(\d+)$', unit: images/sec}
)",
                                  "true", mark);
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(run.json["hosts"]["node3"]["hostname"] == "node3");
  CHECK(run.result(0)["status"] == "pass");
  CHECK(run.result(0)["check"]["status"] == "ok");
  for (const int host : {1, 2, 3}) {
    CHECK(run.result(0)["ranks"].at(host - 1)["host"] == fmt::format("node{}", host));
    CHECK(run.result(host)["host"] == fmt::format("node{}", host));
    CHECK(run.result(host)["status"] == (host == 2 ? "fail" : "pass"));
  }
  CHECK_THAT(run.result(2)["reason"], ContainsSubstring("host node2 is 20.0% slower"));
  CHECK(mark.survivors() == "");
}

TEST_CASE("under Slurm with one task a node, each host gets all its ranks, and their `env`") {
  const ProcessMark mark;
  const std::string slurm = fmt::format(
      "mkdir /run/bin; cp '{}' /run/bin/srun; export PATH=/run/bin:$PATH SLURM_JOBID=7 SLURM_JOB_ID=7 "
      "SLURM_NODELIST=node1,node2,node3 SLURM_TASKS_PER_NODE='1(x3)' SLURM_JOB_CPUS_PER_NODE='2(x3)'",
      (source_folder() / "tests/support/srun.sh").string());
  const CliRun run = run_on_fleet(R"(
defaults: {repeats: 1, iterations: 2, threads: 1, ranks: 2, max_outlier: off, timeout: 1min}
cases:
  - {op: allreduce, shape: 1000, scope: cluster}
  - {op: allreduce, shape: 1000}
  - {setup: 'true', command: 'echo $WORD', env: {WORD: rate 7}, metric: {regex: 'rate (.)'}, scope: cluster}
  - {name: ends at once, command: ['true'], repeats: 8, max_error: off, scope: cluster}
)",
                                  slurm, mark);
  INFO(run.text());
  REQUIRE(run.code == 0);
  for (int rank = 0; rank < 6; ++rank) {
    const std::string host = fmt::format("node{}", rank / 2 + 1);
    CHECK(run.result(0)["ranks"].at(rank)["host"] == host);
    CHECK(run.result(1 + rank / 2)["ranks"].at(rank % 2)["host"] == host);
  }
}

TEST_CASE("ranks get their `env`, and no command line holds it") {
  const CliRun run =
      run_with_ranks(R"(command: 'test ${#HF_TOKEN} = 9 && ! grep -qF -- "$HF_TOKEN" /proc/$PPID/cmdline',
                                 env: {HF_TOKEN: '${TOKEN}', SLURM_JWT: '${TOKEN}'}, ranks: 2, repeats: 1)",
                     {}, {.environment = {{"TOKEN", "swordfish"}}});
  INFO(run.text());
  CHECK(run.code == 0);
}

TEST_CASE("a host that is lost in the middle of a run is named") {
  const ProcessMark mark;
  const CliRun run = run_on_fleet(R"(
defaults: {repeats: 1, max_outlier: off}
cases:
  - command: '[ $(hostname) != node3 ] || { touch /run/node3/down; false; }'
  - command: 'true'
)",
                                  "true", mark);
  INFO(run.text());
  CHECK_THAT(run.result(2)["reason"], ContainsSubstring("host node3 was lost"));
  CHECK_THAT(run.result(5)["reason"], ContainsSubstring("host node3 is unreachable"));
  for (const int kept : {0, 1, 3, 4}) CHECK(run.result(kept)["status"] == "pass");
}

TEST_CASE("a host that is cut off costs only its own results") {
  const ProcessMark mark;
  const CliRun run = run_on_fleet(R"(
defaults: {repeats: 1, max_outlier: off}
cases:
  - {command: 'true'}
  - {command: 'true', scope: cluster}
)",
                                  "ip link set node2 down", mark);
  INFO(run.text());
  CHECK(run.code == 3);
  CHECK(run.result(0)["status"] == "pass");
  CHECK(run.result(2)["status"] == "pass");
  for (const int lost : {1, 3}) {
    CHECK_THAT(run.result(lost)["reason"],
               ContainsSubstring("host node2 is unreachable") && ContainsSubstring("No route"));
  }
  CHECK(mark.survivors() == "");
}

TEST_CASE("a process on the CPU of one rank is evidence for all") {
  const Competitor competitor;
  if (!competitor.free_cpu()) SKIP("there is one CPU");
  const CliRun run =
      run_with_ranks(fmt::format("op: relu, shape: 1024, threads: 1, ranks: 2, time: 200ms, cpus: [{}, {}]",
                                 *competitor.free_cpu(), competitor.cpu()));
  INFO(run.text());
  for (const int repeat : {0, 1, 2}) CHECK(run.result()["evidence"][repeat]["lost"] > 0.1);
}

TEST_CASE("`ranks: cores` starts a rank for each core that may be used") {
  skip_without_mpi();
  const CliRun run = run_with_ranks("op: relu, shape: 64, threads: 1", {"--set", "ranks=cores"});
  INFO(run.text());
  const Json& machine = run.json["machine"];
  CHECK(run.code == 0);
  CHECK(std::max<size_t>(run.result().value("ranks", Json()).size(), 1) ==
        std::min(machine["cores"], machine["threads"]));
}
