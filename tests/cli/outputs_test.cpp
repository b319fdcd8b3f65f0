// Where reports go, and what they must never replace.

#include <fmt/format.h>
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <csignal>

#include "base/descriptor.hpp"
#include "base/npy.hpp"
#include "base/sha256.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Words = std::vector<std::string>;

/// A folder with a program, a script, a data file, and a suite of one case.
struct Workplace : ScratchFolder {
  explicit Workplace(std::string_view keys = "command: 'true'") {
    std::filesystem::permissions(write("b.sh", "#!/bin/sh\n"), std::filesystem::perms(0755));
    write("my script.sh", ":\n");
    write_npy(path() / "x.npy", HostTensor(DType::f32, {2}, std::vector<float>{1, 2}));
    write("suite.yaml", fmt::format("cases: [{{{}, repeats: 1}}]", keys));
  }

  CliRun tbench(const Words& arguments) const { return tbench_cli(arguments, {.folder = path()}); }
  std::string text(std::string_view file) const { return file_text(path() / file); }
  bool has(std::string_view file) const { return exists(path() / file); }

  /// `line` is for bash, in which "$0" is tbench.
  ProcessSpec shell(const std::string& line) const {
    ProcessSpec spec = tbench_spec({}, {.folder = path()});
    spec.arguments.insert(spec.arguments.begin(), {"bash", "-c", line});
    return spec;
  }
};

const std::vector<std::pair<std::string, std::string>> kCasesAndInputs = {
    {"command: [./b.sh]", "b.sh"},
    {"command: [sh, my script.sh]", "my script.sh"},
    {R"(command: 'true && sh "my script.sh">/dev/null')", "my script.sh"},
    {"command: [sh, -c, 'true; ./b.sh']", "b.sh"},
    {"command: [./b.sh, --input=x.npy]", "x.npy"},
    {"command: [b.sh], env: {PATH: '.:/usr/bin:/bin'}", "b.sh"},
    {"command: 'true', setup: ./b.sh", "b.sh"},
    {"command: 'true', env: {MODEL: x.npy}", "x.npy"},
    {"op: relu, shape: 2, data: {x: x.npy}, iterations: 1, method: plain", "x.npy"},
};

TEST_CASE("no output replaces a file that a case names") {
  const auto& [keys, input] = GENERATE(from_range(kCasesAndInputs));
  CAPTURE(keys);
  const Workplace place(keys);
  const std::string before = place.text(input);
  std::filesystem::create_symlink(input, place.path() / "link");
  for (const Words& arguments :
       {Words{"run", "suite.yaml", "--csv", input}, {"plan", "suite.yaml", "--json", "link"}}) {
    const CliRun run = place.tbench(arguments);
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("would overwrite an input"));
  }
  CHECK(place.tbench({"run", "suite.yaml", "--resume", "--json", input}).code == 2);
  CHECK(place.text(input) == before);
}

TEST_CASE("`--resume` refuses once a file that a case read has changed") {
  const auto& [keys, input] = GENERATE(from_range(kCasesAndInputs));
  CAPTURE(keys);
  const Workplace place(keys);
  const Words resume{"run", "suite.yaml", "--json", "r.json", "--resume"};
  REQUIRE(place.tbench(resume).code == 0);
  CHECK(place.tbench(resume).code == 0);

  const std::string results = place.text("r.json");
  std::string content = place.text(input);
  content.back() = ' ';
  place.write(input, content);
  const CliRun run = place.tbench(resume);
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring(input + " was different"));
  CHECK(place.text("r.json") == results);
}

TEST_CASE("`--resume` does not mind the files that the cases write themselves") {
  const Workplace place(R"(command: './built >> seen; echo $N >> seen', env: [{N: 1}, {N: 2}],
                           setup: 'cp b.sh built; echo "# $N" >> built', log: out.log, teardown: cp -f out.log kept)");
  const Words resume{"run", "suite.yaml", "--json", "r.json", "--resume"};
  REQUIRE(place.tbench(resume).code == 0);
  const CliRun run = place.tbench(resume);
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(place.text("seen") == "1\n2\n");
}

TEST_CASE("a finished run's file outlives any number of stopped runs") {
  const Workplace place("command: 'test ! -e stuck || { touch started; sleep 1000; }'");
  Words arguments{"run", "suite.yaml", "--json", "main.json"};
  REQUIRE(place.tbench(arguments).code == 0);
  const std::string finished = place.text("main.json");
  place.write("base.json", finished);

  place.write("stuck", "");
  for (const int signal : {SIGKILL, SIGINT}) {
    Process process(
        tbench_spec({"run", "suite.yaml", "--json", "main.json", "--baseline", "base.json"}, {.folder = place.path()}));
    REQUIRE(eventually([&] { return std::filesystem::remove(place.path() / "started"); }));
    kill(process.id(), signal);
    process.wait();
    CHECK(place.text("main.json.previous") == finished);
    const Json stopped = Json::parse(place.text("main.json"));
    CHECK(stopped["complete"] == false);
    CHECK(stopped.contains("baseline"));
  }

  std::filesystem::remove(place.path() / "stuck");
  SECTION("and goes once a run is complete") {
    CHECK(place.tbench(arguments).code == 0);
    CHECK_FALSE(place.has("main.json.previous"));
  }
  SECTION("and stays while it is the baseline") {
    arguments.insert(arguments.end(), {"--baseline", "main.json.previous", "--max-regression", "90%"});
    CHECK(place.tbench(arguments).code != 2);
    CHECK_THAT(place.tbench(arguments).err, ContainsSubstring("Rename it"));
    CHECK(place.text("main.json.previous") == finished);
  }
}

TEST_CASE("every finished report outlives any number of stopped runs") {
  const Workplace place("command: 'test ! -e stuck || { touch started; sleep 1000; }'");
  const Words files{"csv", "junit", "markdown", "html", "trace"};
  Words arguments{"run", "suite.yaml", "--json", "json"};
  for (const std::string& file : files) arguments.insert(arguments.end(), {"--" + file, file});
  REQUIRE(place.tbench(arguments).code == 0);
  std::map<std::string, std::string> finished;
  for (const std::string& file : files) finished[file] = place.text(file);

  place.write("stuck", "");
  for (const int signal : {SIGINT, SIGTERM}) {
    Process process(tbench_spec(arguments, {.folder = place.path()}));
    REQUIRE(eventually([&] { return std::filesystem::remove(place.path() / "started"); }));
    kill(process.id(), signal);
    process.wait();
    for (const std::string& file : files) {
      CAPTURE(file);
      CHECK((place.text(file + ".previous") == finished[file]));
      CHECK(place.text(file).find("the run stopped before its end") != std::string::npos);
    }
  }

  place.write("kept.csv", finished["csv"]);
  place.write("kept.json", place.text("json.previous"));
  CHECK(place.tbench({"report", "json", "--csv", "kept.csv", "--json", "kept.json"}).code == 0);
  CHECK(place.text("kept.csv.previous") == finished["csv"]);
  CHECK(place.text("kept.json.previous") == place.text("json.previous"));

  std::filesystem::remove(place.path() / "stuck");
  CHECK(place.tbench(arguments).code == 0);
  for (const std::string& file : files) CHECK_FALSE(place.has(file + ".previous"));
  place.write("csv.previous", "the user's own");
  CHECK(place.tbench(arguments).code == 0);
  CHECK(place.has("csv.previous"));
}

TEST_CASE("results hold no hash that would confirm a guess at a file") {
  const Workplace place("command: [cat, pin]");
  place.write("pin", "1234");
  const ScratchFolder other_cache;
  Words arguments{"run", "suite.yaml", "--json", "r.json", "--resume"};
  REQUIRE(place.tbench(arguments).code == 0);
  CHECK_THAT(place.text("r.json"), ContainsSubstring("command[1]") && !ContainsSubstring(sha256("1234").substr(0, 12)));
  // Under another key the file is still known, and so is a change.
  const CliSettings elsewhere{{{"TBENCH_CACHE", other_cache.path()}}, place.path()};
  CHECK(tbench_cli(arguments, elsewhere).code == 0);
  place.write("pin", "1235");
  CHECK_THAT(tbench_cli(arguments, elsewhere).err, ContainsSubstring("pin was different"));
}

TEST_CASE("a report on stdout stands alone") {
  const Workplace place;
  const std::string out = GENERATE("-", "/dev/stdout");
  CHECK(Json::parse(place.tbench({"run", "suite.yaml", "--json", out, "--csv", "r.csv"}).out)["complete"] == true);
  CHECK(Json::parse(place.tbench({"plan", "suite.yaml", "--json", out}).out)["cases"].size() == 1);
  REQUIRE(place.tbench({"run", "suite.yaml", "--json", "r.json"}).code == 0);
  for (const char* flag : {"--json", "--csv", "--junit", "--markdown"}) {
    for (Words arguments : {Words{"report", "r.json"}, Words{"compare", "r.json", "r.json"}}) {
      arguments.insert(arguments.end(), {flag, "file"});
      place.tbench(arguments);
      arguments.back() = out;
      CHECK(place.tbench(arguments).out == place.text("file"));
    }
  }
  CHECK_FALSE(place.has("-"));
  CHECK_THAT(place.tbench({"report", "r.json", "--json", "-", "--csv", out}).err,
             ContainsSubstring("--json and --csv would both write to stdout"));
  CHECK(place.tbench({"report", "r.json", "--format", "tf", "--csv", out}).code == 2);
}

TEST_CASE("reports are written when the reader of stdout and stderr has gone") {
  const Workplace place;
  ProcessSpec spec =
      tbench_spec({"run", "suite.yaml", "--resume", "--json", "r.json", "--csv", "r.csv"}, {.folder = place.path()});
  Channel pipe = pipe_from_child();
  pipe.ours.close();
  spec.descriptors = {{STDOUT_FILENO, pipe.theirs.get()}, {STDERR_FILENO, pipe.theirs.get()}};
  CHECK(Process(spec).wait().ok());
  CHECK(Json::parse(place.text("r.json"))["complete"] == true);
  CHECK_THAT(place.text("r.csv"), StartsWith("name,id"));
}

TEST_CASE("a limit on the size of files gives an error, and leaves nothing behind") {
  const Workplace place("command: 'true', name: " + std::string(900, 'n'));
  REQUIRE(place.tbench({"run", "suite.yaml", "--json", "r.json"}).code == 0);
  const std::string finished = place.text("r.json");
  const auto count = [&] { return std::distance(std::filesystem::directory_iterator(place.path()), {}); };
  const auto before = count();
  const ProcessOutput run =
      run_process(place.shell(std::string("ulimit -f 1; $0 run suite.yaml ") + GENERATE("--json r.json", "--junit x")));
  CHECK(run.exit.code == 3);
  CHECK_THAT(run.err, ContainsSubstring("File too large"));
  CHECK(count() == before);
  CHECK(place.text("r.json") == finished);
}

TEST_CASE("a pipe that nobody reads is named, and costs no other report") {
  const Workplace place;
  REQUIRE(mkfifo((place.path() / "pipe").c_str(), 0600) == 0);
  place.write("err", "");
  Process process(place.shell("exec $0 run suite.yaml --csv pipe --junit r.xml 2>err"));
  REQUIRE(eventually([&] { return place.text("err").find("pipe that nobody reads") != std::string::npos; }));
  CHECK(place.has("r.xml"));
  SECTION("until it is stopped") {
    kill(process.id(), SIGINT);
    CHECK(process.wait().code == 130);
  }
  SECTION("until it is read") {
    CHECK_THAT(run_process(place.shell("cat pipe")).out, StartsWith("name,id"));
    CHECK(process.wait().ok());
  }
}

TEST_CASE("a file past its limit is refused") {
  const Workplace place;
  std::filesystem::resize_file(place.write("huge", ""), 100'000'000'000);
  const std::string file = GENERATE("huge", "/dev/zero");
  for (const Words& arguments : {Words{"report", file},
                                 {"compare", file, file},
                                 {"run", file},
                                 {"run", "suite.yaml", "--baseline", file},
                                 {"run", "suite.yaml", "--hosts", "@" + file}}) {
    const CliRun run = place.tbench(arguments);
    INFO(run.text());
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("the limit of"));
  }
}

TEST_CASE("a kernel's library or a GPU's description that is past its limit is refused before anything runs") {
  const Workplace place("op: relu, shape: 8, impl: './huge:kernel'");
  std::filesystem::resize_file(place.write("huge", ""), 100'000'000'000);
  for (const Words& arguments : {Words{"run", "suite.yaml"},
                                 {"plan", "suite.yaml"},
                                 {"plan", "--case", "{op: relu, shape: 8, device: cuda}", "--for-gpu", "huge"}}) {
    const CliRun run = place.tbench(arguments);
    INFO(run.text());
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("the limit of"));
  }
  for (const char* gpu : {"h1000", "b.sh"})
    CHECK(place.tbench({"plan", "--case", "{op: relu, shape: 8, device: cuda}", "--for-gpu", gpu}).code == 2);
}

}  // namespace
}  // namespace tbench::test
