// The examples of the manual, the CI recipes and `--help` must go on working.
#include "docs/examples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "base/error.hpp"
#include "base/user_code.hpp"
#include "cli/options/arguments.hpp"
#include "suite/expand/mapping_entries.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/suite.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/onnx_models.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr double kMostFlopsToRun = 1e8;

/// The command, with its options filled; nothing for help. Throws a UsageError.
std::optional<Command> parsed(CommandLine line) {
  std::vector<Command> commands = all_commands();
  for (Command& command : commands) {
    if (!line.in_prose || line.words.empty() || command.name != line.words.front()) continue;
    for (Option& option : command.options) {
      option.required = false;
      if (option.name == line.words.back() && !option.is_positional() && !option.is_flag()) line.words.pop_back();
    }
  }
  line.words.insert(line.words.begin(), "tbench");
  std::vector<char*> arguments;
  arguments.reserve(line.words.size());
  for (std::string& word : line.words) arguments.push_back(word.data());
  const Command* command = parse_arguments(commands, arguments.size(), arguments.data());
  return command ? std::optional(*command) : std::nullopt;
}

/// Of an option that takes many; none if the command has no such option.
Words values_of(const Command& command, std::string_view name) {
  const auto option = std::ranges::find(command.options, name, &Option::name);
  return option == command.options.end() ? Words() : *std::get<Words*>(option->target);
}

/// The file of a suite that is the project's own, by its name or its folder; nothing for one of the reader's.
std::optional<fs::path> our_suite(const std::string& name) {
  if (RE2::FullMatch(name, "[a-z0-9-]+")) return source_folder() / "configs" / (name + ".yaml");
  std::string folder;
  if (RE2::FullMatch(name, R"((\w+)/[\w/.-]+)", &folder) && exists(source_folder() / folder))
    return source_folder() / name;
  return std::nullopt;
}

/// Whether a case needs what only the reader has: a GPU, a library, PyTorch, a script or a larger machine.
bool needs_the_reader(const Json& params) {
  return params.contains("command") || params.contains("env") || params.contains("require") || params["ranks"] != 1 ||
         params.value("device", "").starts_with("cuda") || timed_function(Params(params)) ||
         runs_in_pytorch(Params(params));
}

/// Gives each variable of a suite a value.
CliSettings settings_for(std::string_view text) {
  static const RE2 kVariable(R"(\$\{(\w+)\})");
  CliSettings settings{.folder = source_folder()};
  for (std::string name; RE2::FindAndConsume(&text, kVariable, &name);) settings.environment[name] = "1";
  return settings;
}

/// Plans all that `selection` names, and runs the small cases. `text` is their YAML.
void plan_and_run(Words selection, const std::string& text) {
  const CliSettings settings = settings_for(text);
  if (text.find(".npy") != std::string::npos) selection.insert(selection.end(), {"--set", "data=off"});
  selection.insert(selection.begin(), "plan");
  const CliRun plan = tbench_json(selection, settings);
  if (plan.json.is_null()) throw Error("{}", plan.err);

  Words small;
  for (const Json& result : plan.json["cases"]) {
    // Whether a CPU has half precision is no matter of the page's.
    if (needs_the_reader(result["params"]) || result["params"]["dtype"] != "f32") continue;
    if (result["status"] == "error") throw Error("{}", result["reason"].dump());
    if (result["flops"] < kMostFlopsToRun) small.insert(small.end(), {"--case", result["reproduce"]});
  }
  if (small.empty()) return;
  small.insert(small.begin(), {"run", "--repeats=1", "--set=iterations=1", "--set=warmup=0", "--set=method=plain"});
  // No gate on time may decide a test.
  small.insert(small.end(), {"--set=versus=off", "--set=limit=off"});
  const CliRun run = tbench_cli(small, settings);
  if (run.code != 0) throw Error("{}", run.text());
}

/// A line is followed as far as it needs no file of the reader's.
void try_command_line(const CommandLine& line) {
  const std::optional<Command> command = parsed(line);
  if (!command) return;
  const Words cases = values_of(*command, "--case");
  Words sets;
  for (const std::string& set : values_of(*command, "--set")) {
    const std::string key = set.substr(0, set.find('='));
    if (key != "KEY" && !suite::is_case_key(key) && !suite::entry_name(key)) throw Error("there is no key {}", key);
    sets.insert(sets.end(), {"--set", set});
  }
  for (const std::string& text : cases) {
    Words selection = sets;
    selection.insert(selection.end(), {"--case", text});
    plan_and_run(selection, text);
  }
  for (const std::string& name : values_of(*command, "SUITE")) {
    if (const auto file = our_suite(name); file && !exists(*file)) throw Error("there is no suite {}", name);
  }
}

/// What is wrong with the examples, one to a line.
std::string problems_of(const Examples& examples) {
  std::string problems;
  const auto attempt = [&](const std::string& example, const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      problems += fmt::format("{}\n=> {}\n", example, error.what());
    }
  };
  const ScratchFolder folder;
  write_onnx(folder.path() / "encoder.onnx", kEncoder);  // it stands for the reader's models
  write_onnx(folder.path() / "encoder_int8.onnx", kQuantisedEncoder);
  for (const std::string& text : examples.suites)
    attempt(text, [&] { plan_and_run({folder.write("suite.yaml", text)}, text); });
  for (const std::string& text : examples.cases) attempt(text, [&] { plan_and_run({"--case=" + text}, text); });
  for (const CommandLine& line : examples.command_lines) {
    attempt(fmt::format("tbench {}", fmt::join(line.words, " ")), [&] { try_command_line(line); });
  }
  return problems;
}

Examples examples_in_page(std::string_view page) {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands()) names.push_back(command.name);
  return examples_in_markdown(page, names);
}

}  // namespace

TEST_CASE("the examples of the README, the manual and the recipes work") {
  std::vector<fs::path> files{source_folder() / "README.md"};
  std::ranges::copy(fs::recursive_directory_iterator(source_folder() / "docs"), std::back_inserter(files));
  size_t suites = 0;
  size_t command_lines = 0;
  for (const fs::path& file : files) {
    Examples examples;
    if (file.extension() == ".md") examples = examples_in_page(file_text(file));
    if (file.extension() == ".yml") examples = examples_in_script(file_text(file));
    if (file.extension() == ".yaml") examples.suites = {file_text(file)};
    CAPTURE(file);
    CHECK(problems_of(examples) == "");
    suites += examples.suites.size();
    command_lines += examples.command_lines.size();
  }
  CHECK(suites >= 5);
  CHECK(command_lines >= 20);
}

TEST_CASE("every shipped suite loads") {
  for (const fs::directory_entry& entry : fs::directory_iterator(source_folder() / "configs")) {
    const fs::path& file = entry.path();
    CAPTURE(file);
    CHECK_NOTHROW(load_suite({.suites = {file.string()}}));
  }
}

TEST_CASE("the examples of `--help` work") {
  for (const Command& command : all_commands()) {
    const Examples examples = examples_in_script(fmt::format("{}", fmt::join(command.examples, "\n")));
    CAPTURE(command.name);
    CHECK(examples.command_lines.size() == command.examples.size());
    CHECK(problems_of(examples) == "");
  }
}

TEST_CASE("an example that has gone stale is found") {
  const std::pair<const char*, const char*> rows[] = {
      {"```yaml\ncases:\n  - {op: relu, size: 8}\n```\n", "no key \"size\""},
      {"- A case:\n  ```yaml\n  op: relu\n  shape: 0\n  ```\n", "0 is too small"},
      {"```yaml\ncases: [{op: matmul, m: 8, n: 8, k: 8, impl: libm}]\n```\n", "has no kernel"},
      {"```yaml\ncases: [{expr: x / 3 * y, shape: 1024, tolerance: 0}]\n```\n", "wrong"},
      {"```sh\nGPUS=8 scripts/tbench run a.yaml \\\n  --jsno out.json  # comment\n```\n", "did you mean --json?"},
      {"```sh\ntbench compare\n```\n", "RESULTS"},
      {"```sh\ntbench run configs/gone.yaml\n```\n", "no suite configs/gone.yaml"},
      {"```sh\ntbench run a.yaml --set dtpye=f16\n```\n", "no key dtpye"},
      {"```yaml\nsteps:\n  - run: tbench run quik\n```\n", "no suite quik"},
      {"Use `tbench\nlist` for that.", "'list' is not a command"},
      {"| `run --case '{model: resnet51}' --profile` |", "resnet51"},
  };
  for (const auto& [page, problem] : rows) {
    CAPTURE(page);
    const std::string problems = problems_of(examples_in_page(page));
    CHECK_THAT(problems.substr(std::min(problems.find("=>"), problems.size())), ContainsSubstring(problem));
  }
  CHECK(problems_of(examples_in_page("`tbench compare`, `run --baseline` and\n```text\ntbench gone\n```\n")) == "");
}

TEST_CASE("every link between pages leads to a file and a heading") {
  std::vector<fs::path> pages{source_folder() / "README.md", source_folder() / "CHANGELOG.md"};
  std::ranges::copy(fs::directory_iterator(source_folder() / "docs"), std::back_inserter(pages));
  const auto has_heading = [](const fs::path& page, const std::string& anchor) {
    std::string text = file_text(page);
    RE2::GlobalReplace(&text, R"([^\w\n #-])", "");
    std::ranges::replace(text, ' ', '-');
    return RE2::PartialMatch(text, fmt::format("(?im)^#+-{}$", anchor));
  };
  size_t links = 0;
  for (const fs::path& page : pages) {
    if (page.extension() != ".md") continue;
    const std::string text = file_text(page);
    std::string_view rest = text;
    for (std::string file, anchor; RE2::FindAndConsume(&rest, R"(\]\(([\w./-]*)#?([\w-]*)\))", &file, &anchor);
         ++links) {
      const fs::path target = file.empty() ? page : page.parent_path() / file;
      CAPTURE(page, file, anchor);
      CHECK((exists(target) && (anchor.empty() || has_heading(target, anchor))));
    }
  }
  CHECK(links >= 50);
}
