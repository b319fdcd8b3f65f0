#include "cli/outputs.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

struct FileFormat {
  std::string_view flag;
  std::optional<std::string> Outputs::* path;
  std::string (*text)(const Report&);
  std::string_view help;
  bool for_plans = false;
  bool for_comparisons = true;
};

constexpr FileFormat kFileFormats[] = {
    {"--json", &Outputs::json, json_report, "Write everything as JSON", true},
    {"--csv", &Outputs::csv, csv_report, "Write a line of CSV for each case", true},
    {"--junit", &Outputs::junit, junit_report, "Write JUnit XML, which CI systems show"},
    {"--markdown", &Outputs::markdown, markdown_report, "Write Markdown, for a pull request", true},
    {"--html", &Outputs::html, html_report, "Write one page with charts, which works offline"},
    {"--trace", &Outputs::trace, trace_report, "Write the nodes' times for Perfetto; a run then profiles", false,
     false},
};

bool wants_colour(FILE* stream) {
  const auto variable = [](const char* name) { return std::string_view(std::getenv(name) ? std::getenv(name) : ""); };
  return isatty(fileno(stream)) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void print(FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) return;
  // A reader that has seen enough, such as `head`, is no failure.
  if (errno != EPIPE)
    throw Error("cannot write to {}: {}", stream == stdout ? "stdout" : "stderr", std::strerror(errno));
}

void print_report(const std::string& format, const Report& report) {
  Document document = document_of(report);
  if (format == "table") return print(stdout, terminal_text(document, wants_colour(stdout)));
  const auto text = format == "autotest" ? autotest_report : format == "tf" ? tf_report : json_report;
  print(stdout, text(report));

  // These formats are for programs. A person still needs the reasons, and what they asked to see.
  std::erase_if(document.sections, [&](const Section& section) {
    const Topic printed = report.results ? Topic::cases : Topic::comparison;
    return section.topic == printed || (section.topic == Topic::nodes && format == "json" && !report.list_placement);
  });
  document.title.clear();
  const bool was_stopped = report.results && !report.results->complete;
  if (!document.sections.empty() || was_stopped) print(stderr, terminal_text(document, wants_colour(stderr)));
}

void write_report(const Outputs& outputs, Report report) {
  report.list_placement = outputs.log_placement;
  report.allow_noisy = outputs.allow_noisy;
  std::vector<std::string> failures;
  const auto attempt = [&](auto&& write) {
    try {
      write();
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  };
  // Files come first: a reader of stdout that hangs up may end the program.
  for (const FileFormat& format : kFileFormats) {
    if (const std::optional<std::string>& path = outputs.*format.path)
      attempt([&] { write_file(*path, format.text(report)); });
  }
  attempt([&] { print_report(outputs.format, report); });
  if (!failures.empty()) throw Error("{}", fmt::join(failures, "\n"));
}

}  // namespace

std::vector<Option> output_options(Outputs& outputs, OutputsOf kind) {
  std::vector<Option> options{{"--format", &outputs.format, "FORMAT", "What stdout gets", {"table", "json"}}};
  if (kind == OutputsOf::results) options.front().choices = {"table", "autotest", "tf", "json"};
  for (const FileFormat& format : kFileFormats) {
    if (kind == OutputsOf::plan && !format.for_plans) continue;
    if (kind == OutputsOf::comparison && !format.for_comparisons) continue;
    options.push_back({format.flag, &(outputs.*format.path), "FILE", format.help});
  }
  if (kind != OutputsOf::comparison) {
    options.push_back({"--log-placement", &outputs.log_placement, "", "List the device and kernel of every node"});
  }
  if (kind != OutputsOf::plan) {
    options.push_back(
        {"--allow-noisy", &outputs.allow_noisy, "", "Forgive cases that are noisy or unsure, and nothing else"});
  }
  return options;
}

void check_outputs(const Outputs& outputs, std::span<const std::filesystem::path> inputs) {
  if (outputs.html) require_chart_library();
  for (const FileFormat& format : kFileFormats) {
    const std::optional<std::string>& path = outputs.*format.path;
    if (!path) continue;
    if (path->empty()) throw UsageError("{} needs the name of a file", format.flag);
    if (*path == "-") throw UsageError("{} takes a file; for stdout use --format, or /dev/stdout", format.flag);
    check_writable(*path);
    if (is_stream(*path)) continue;
    for (const std::filesystem::path& input : inputs) {
      if (!same_file(*path, input)) continue;
      throw UsageError("{} {} would overwrite an input of this command. Choose another file", format.flag, *path);
    }
    for (const FileFormat& earlier : std::span(kFileFormats, &format)) {
      if (!(outputs.*earlier.path) || !same_file(*path, *(outputs.*earlier.path))) continue;
      throw UsageError("{} and {} both name {}. Give each a file of its own", earlier.flag, format.flag, *path);
    }
  }
}

int write_outputs(const Outputs& outputs, const Results& results, const Comparison* against) {
  write_report(outputs, {.results = &results, .comparison = against});
  return exit_code({.results = &results, .comparison = against, .allow_noisy = outputs.allow_noisy});
}

void write_plan(const Outputs& outputs, const Results& plan) {
  write_report(outputs, {.results = &plan, .is_plan = true});
}

void write_comparison(const Outputs& outputs, const Comparison& comparison) {
  write_report(outputs, {.comparison = &comparison});
}

}  // namespace tbench
