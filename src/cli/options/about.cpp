#include "cli/options/about.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "base/files.hpp"
#include "run/peaks.hpp"
#include "run/version.hpp"

namespace tbench {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kHelpColumn = 26;

constexpr std::string_view kProgramFooter = R"(
Examples:
  tbench run quick                                          # a suite that comes with tbench
  tbench run --case '{op: matmul, m: 512, n: 512, k: 512}'  # one case, with no file
  tbench init && tbench run suite.yaml --json today.json
  tbench compare yesterday.json today.json

Exit codes:
  0  every case passed, or was optional and skipped
  1  a case failed a gate, or its output was wrong
  2  bad usage or a bad suite; nothing ran
  3  a case could not be run, or none was measured
  4  the machine was too noisy to tell; try again, or use --allow-noisy

`tbench COMMAND --help` lists a command's options, and `tbench --version` the libraries.
)";

/// A term, and its help wrapped in a column beside it.
std::string row(std::string_view term, std::string_view help, size_t column) {
  std::string text;
  std::string line = fmt::format("  {} ", term);
  std::istringstream words{std::string(help)};
  bool is_first = true;
  for (std::string word; words >> word; is_first = false) {
    if (is_first ? line.size() >= column : line.size() + word.size() >= kLineWidth)
      text += std::exchange(line, "") + "\n";
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  return text + line + "\n";
}

std::string term_of(const Option& option) {
  if (option.is_flag()) return std::string(option.name);
  if (!option.is_positional()) return fmt::format("{} {}", option.name, option.value_name);
  return fmt::format("{}{}", option.name,
                     std::holds_alternative<std::vector<std::string>*>(option.target) ? "..." : "");
}

}  // namespace

std::string program_help(std::span<const Command> commands) {
  std::string text = "tbench checks, times and gates deep-learning work on CPUs and GPUs.\n\n";
  text += "Usage: tbench COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) text += row(command.name, command.help, 14);
  return text + std::string(kProgramFooter);
}

std::string command_help(const Command& command) {
  std::string usage = fmt::format("tbench {}", command.name);
  std::string arguments;
  std::string options;
  for (const Option& option : command.options) {
    const std::string term = term_of(option);
    const std::string choices = option.choices.empty() ? "" : fmt::format(" ({})", fmt::join(option.choices, ", "));
    if (option.is_positional()) usage += option.required ? " " + term : " [" + term + "]";
    (option.is_positional() ? arguments : options) += row(term, std::string(option.help) + choices, kHelpColumn);
  }
  std::string text = fmt::format("{}\n\nUsage: {}{}\n", command.help, usage, options.empty() ? "" : " [OPTIONS]");
  if (!arguments.empty()) text += "\nArguments:\n" + arguments;
  if (!options.empty()) text += "\nOptions:\n" + options;
  if (!command.examples.empty()) text += fmt::format("\nExamples:\n  {}\n", fmt::join(command.examples, "\n  "));
  return text;
}

std::string version_text() {
  std::string text = fmt::format("tbench {}\n", tbench_version());
  const Params libraries = describe_machine_with_peaks(PeakSource::cache_only).mapping("libraries");
  for (const std::string& name : libraries.keys()) text += fmt::format("{} {}\n", name, libraries.text(name));
  for (const auto& [name, file] : {std::pair{"CUDA", "libtbench_cuda.so"}, std::pair{"MPI", "libtbench_mpi.so"}}) {
    text +=
        fmt::format("{} module: {}\n", name, std::filesystem::exists(module_folder() / file) ? "built" : "not built");
  }
  return text;
}

}  // namespace tbench
