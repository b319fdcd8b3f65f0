#include <fmt/format.h>
#include <sched.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Runs one case in a folder of its own. Its keys are JSON, which YAML reads too and which needs no care for quotes.
struct CommandRun {
  ScratchFolder folder;
  ProcessMark mark;
  CliRun run;

  explicit CommandRun(const Json& keys, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"run", folder.write("suite.yaml", "cases: [" + keys.dump() + "]")});
    run = tbench_json(flags, {mark.settings().environment, folder.path()});
  }
  std::string file(std::string_view name) const { return file_text(folder.path() / name); }
  const Json& operator[](std::string_view key) const { return run.result().at(key); }
};

const Json rate = {{"regex", R"(rate (\S+))"}, {"unit", "images/sec"}};

/// Prints the next of `values` in each run.
std::string in_turn(std::string_view values) {
  return fmt::format("echo >> runs; echo rate $(echo {} | cut -d' ' -f$(wc -l < runs))", values);
}

}  // namespace

TEST_CASE("a training log gives its value three times") {
  const CommandRun ran(
      {{"name", "cnn-resnet"},
       {"command", "echo ' 1 1.0 31.5 7.8'; echo 'I1225 opened 2 libraries'; echo ' 300 300.0 6776.8 0.0' >&2"},
       {"metric", {{"regex", R"(^\s*\d+\s+[\d.]+\s+([\d.]+)\s)"}, {"unit", "images/sec"}}}},
      {"--format", "autotest", "--label", "dgx"});
  CHECK(ran.run.code == 0);
  CHECK(ran["values"] == Json{6776.8, 6776.8, 6776.8});
  CHECK(ran["better"] == "higher");
  CHECK_THAT(ran.run.out, ContainsSubstring("Test 3 of 3:\ncnn_resnet_dgx[2] 6776.8 images/sec\n"));
}

TEST_CASE("a command's values pass the gate or fail it") {
  const auto [values, code, ending] = GENERATE(table<std::string, int, std::string>({
      {"39 40 41", 0, "PASS: test passes specified performance thresholds"},
      {"39 40 41.01", 1, "FAIL: maximum error is greater than 5%"},
      {"39 40 nan", 3, "NOT-RUN or FAIL to PARSE DATA"},
      {"0 0 0", 3, "NOT-RUN or FAIL to PARSE DATA"},
  }));
  const CommandRun ran({{"command", in_turn(values)}, {"metric", rate}}, {"--format", "autotest"});
  CHECK(ran.run.code == code);
  CHECK_THAT(ran.run.out, ContainsSubstring(ending));
}

TEST_CASE("whatever fails is an error with the last lines of output, and the teardown runs") {
  auto [keys, reason] = GENERATE(table<Json, std::string>({
      {{{"command", "echo last words"}}, "no line of the output matches"},
      {{{"command", "echo rate nan; echo last words"}}, "'nan', which is not a finite number"},
      {{{"command", "echo rate 5; echo last words; exit 9"}}, "the command exited with code 9"},
      {{{"command", "echo last words; kill -SEGV $$"}}, "SIGSEGV"},
      {{{"command", "echo last words; sleep 1000"}, {"timeout", "1s"}}, "the command timed out"},
      {{{"setup", "echo last words; false"}, {"command", "echo ran >> steps"}}, "the setup exited with code 1"},
  }));
  keys.update({{"metric", rate}, {"teardown", "echo teardown >> steps"}});
  const CommandRun ran(keys);
  CHECK(ran.run.code == 3);
  CHECK_THAT(ran["reason"], ContainsSubstring(reason) && ContainsSubstring("\n  last words"));
  CHECK(ran.file("steps") == "teardown\n");
  CHECK(ran.mark.survivors() == "");
}

TEST_CASE("a program or a folder that is absent is named") {
  CHECK_THAT(CommandRun({{"command", Json::array({"no-such-program"})}})["reason"],
             ContainsSubstring("cannot start no-such-program"));
  CHECK_THAT(CommandRun({{"command", "true"}, {"cwd", "nowhere"}}).run.text(), ContainsSubstring("nowhere"));
}

TEST_CASE("the steps run in order, with their folder, environment and CPUs, into the log") {
  const CommandRun ran({{"setup", "echo setup $WORD"},
                        {"command", {"sh", "-c", "echo \"$0\" $(pwd) $(nproc)", "a 'b' $c"}},
                        {"teardown", "echo teardown >&2; false"},
                        {"cwd", "/"},
                        {"env", {{"WORD", "two words"}}},
                        {"cpus", {sched_getcpu()}},
                        {"log", "logs/all.txt"},
                        {"warmup", 1},
                        {"repeats", 1}});
  INFO(ran.run.text());
  CHECK(ran.file("logs/all.txt") == "setup two words\na 'b' $c / 1\na 'b' $c / 1\nteardown\n");
  CHECK(ran["status"] == "pass");
  CHECK_THAT(ran["warnings"][0], ContainsSubstring("the teardown exited with code 1"));
}

TEST_CASE("with no metric, a command gives its own time and memory") {
  const CommandRun ran({{"command", {"sleep", "0.1"}}, {"repeats", 1}});
  CHECK(ran["unit"] == "us");
  CHECK(ran["average"] >= 100'000);
  CHECK(ran["cpu_time"] < ran["average"]);
  CHECK(ran["peak_memory"] < 8'000'000);
  CHECK(CommandRun({{"command", "dd if=/dev/zero of=/dev/null bs=50M count=1"}, {"repeats", 1}})["peak_memory"] >
        50'000'000);
}

TEST_CASE("a run's children end with it, and the setup's with the case") {
  const CommandRun ran({{"setup", "sleep 1000 & echo $! > server"},
                        {"command",
                         "kill -0 $(cat server) || exit 1; if [ -e child ] && kill -0 $(cat child); then exit 2; fi; "
                         "sleep 1000 & (setsid sleep 1000 & echo $! > child); echo rate 1"},
                        {"teardown", "kill -0 $(cat server)"},
                        {"metric", rate}});
  INFO(ran.run.text());
  CHECK(ran["status"] == "pass");
  CHECK(ran["warnings"].empty());
  CHECK(ran.mark.survivors() == "");
}

TEST_CASE("a command that prints much costs little memory") {
#ifdef __SANITIZE_ADDRESS__
  SKIP("ASan holds on to freed memory");
#endif
  // Neither a line nor the log may be held whole: each is larger than the bound.
  const CommandRun ran({{"command",
                         "head -c 120000000 /dev/zero; yes | head -c 120000000; "
                         "for p in $PPID $(cut -d' ' -f4 /proc/$PPID/stat); do awk '/VmHWM/ {print \"rate\", $2}' "
                         "/proc/$p/status; done"},
                        {"metric", {{"regex", R"(rate (\d+))"}, {"unit", "kB"}, {"pick", "max"}}},
                        {"repeats", 1}});
  INFO(ran.run.text());
  CHECK(ran["average"] > 1000);
  CHECK(ran["average"] < 100'000);
}

TEST_CASE("commands under versus run in turns") {
  const CommandRun ran({{"command", "printf $RATE, >> order; echo rate $RATE"},
                        {"env", Json::array({{{"RATE", "100"}}, {{"RATE", "80"}}})},
                        {"versus", {{"env", {{"RATE", "100"}}}}},
                        {"max_regression", "5%"},
                        {"metric", rate}});
  INFO(ran.run.text());
  CHECK(ran.file("order") == "100,80,80,100,100,80,");
  CHECK(std::abs(ran.run.result(1)["speedup"]["ratio"].get<double>() - 0.8) < 1e-9);
  CHECK(ran.run.result(1)["status"] == "fail");
}

TEST_CASE("a string in bash's syntax means what it does in bash") {
  CHECK_THAT(CommandRun({{"command", "sh -c 'exit 7' &> out"}})["reason"], ContainsSubstring("exited with code 7"));
  const auto [command, written] = GENERATE(table<std::string, std::string>({
      {"for i in {1..3}; do printf $i; done > out", "123"},
      {"if [[ a = a ]]; then printf yes; else printf no; fi > out", "yes"},
      {"printf '&> [[ {1..3}' > /dev/null; printf $0 > out", "sh"},
  }));
  CHECK(CommandRun({{"command", command}, {"repeats", 1}}).file("out") == written);
}

TEST_CASE("a command that leaves its work in the background has no wall time") {
  const CommandRun ran(
      {{"command", GENERATE(Json("false &"), Json("sleep 1000 & echo started"), Json({"sh", "-c", "sleep 1000 &"}))}});
  CHECK_THAT(ran["reason"], ContainsSubstring("background jobs"));
  CHECK(ran.mark.survivors() == "");
}

TEST_CASE("a daemon, and work that is waited for, are no such thing") {
  const std::string command =
      GENERATE("true & wait $!", "setsid -f sh -c 'touch up; sleep 1000'; until [ -e up ]; do :; done");
  CHECK(CommandRun({{"command", command}, {"repeats", 1}})["status"] == "pass");
}

TEST_CASE("a command says that it has nothing for --profile and --save-tensors") {
  const CommandRun ran({{"command", "true"}, {"repeats", 1}}, {"--profile", "--save-tensors", "saved"});
  CHECK(ran.run.code == 0);
  CHECK_THAT(ran.run.out, ContainsSubstring("--profile") && ContainsSubstring("--save-tensors"));
}
