#include "cli/options/outputs.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "report/report.hpp"
#include "report/report_file.hpp"
#include "run/supervisor/interrupts.hpp"

namespace tbench {
namespace {

struct FileFormat {
  std::string_view flag;
  std::optional<std::string> Outputs::* path;
  std::string (*text)(const Report&);
  std::string_view help;
  bool for_plans = false;
  bool for_comparisons = true;
  bool for_histories = false;
};

constexpr FileFormat kFileFormats[] = {
    {"--json", &Outputs::json, json_report, "Write everything as JSON", true, true, true},
    {"--csv", &Outputs::csv, csv_report, "Write a line of CSV for each case", true},
    {"--junit", &Outputs::junit, junit_report, "Write JUnit XML, which CI systems show"},
    {"--markdown", &Outputs::markdown, markdown_report, "Write Markdown, for a pull request", true, true, true},
    {"--html", &Outputs::html, html_report, "Write an HTML page with charts, which works offline", false, true, true},
    {"--trace", &Outputs::trace, trace_report, "Write the kernels' times as a Perfetto trace; implies --profile", false,
     false},
};

bool wants_colour(FILE* stream) {
  const auto variable = [](const char* name) { return std::string_view(std::getenv(name) ? std::getenv(name) : ""); };
  return isatty(fileno(stream)) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void print(std::string_view text) {
  // A reader that has seen enough, such as `head`, is no failure.
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE)
    throw Error("cannot write to stdout: {}", std::strerror(errno));
}

/// The one whose file is stdout, if any.
const FileFormat* format_on_stdout(const Outputs& outputs) {
  const auto* found = std::ranges::find_if(kFileFormats, [&](const FileFormat& format) {
    return outputs.*format.path && is_stdout(*(outputs.*format.path));
  });
  return found == std::end(kFileFormats) ? nullptr : found;
}

void check_stdout(const Outputs& outputs, const FileFormat& format) {
  const FileFormat* first = format_on_stdout(outputs);
  const bool agrees = outputs.format == "table" || format.flag == "--" + outputs.format;
  if (first == &format && agrees) return;
  throw UsageError("{} and {} would both write to stdout. Give {} a file",
                   agrees ? std::string(first->flag) : "--format " + outputs.format, format.flag, format.flag);
}

void check_room_for_previous(const std::string& path, std::span<const std::filesystem::path> inputs,
                             std::span<const std::filesystem::path> outputs) {
  if (!is_among(previous_of(path), inputs) && !is_among(previous_of(path), outputs)) return;
  throw UsageError(
      "{} is needed as the backup of {} if a run is stopped, but this command uses that name too. Rename it",
      previous_of(path).string(), path);
}

void mention_cases_without_time(const Results& results) {
  for (const Result& result : results.cases) {
    if (was_measured(result) && !google_benchmark_seconds(result))
      notice("tbench: {:?} is left out: that format holds times, and its unit is {:?}", result.name, result.unit);
  }
}

void print_report(const Outputs& outputs, const Report& report) {
  Document document = document_of(report);
  const std::string& format = outputs.format;
  const FileFormat* chosen = format_on_stdout(outputs);
  if (!chosen && format == "table") return print_document(document);
  const auto text = chosen                         ? chosen->text
                    : format == "autotest"         ? autotest_report
                    : format == "google-benchmark" ? google_benchmark_report
                    : format == "tf"               ? tf_report
                                                   : json_report;
  print(text(report));
  if (text == google_benchmark_report) mention_cases_without_time(*report.results);

  // These formats are for programs. A person still needs the reasons, and what they asked to see.
  std::erase_if(document.sections, [&](const Section& section) {
    const Topic printed = report.history ? Topic::history : report.results ? Topic::cases : Topic::comparison;
    return section.topic == printed || (section.topic == Topic::nodes && text == json_report && !report.list_placement);
  });
  document.title.clear();
  if (!document.sections.empty() || is_stopped(report))
    write_all(STDERR_FILENO, terminal_text(document, wants_colour(stderr)));
}

void write_report(const Outputs& outputs, Report report) {
  std::signal(SIGPIPE, SIG_IGN);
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
  const auto write_files = [&](bool streams) {
    for (const FileFormat& format : kFileFormats) {
      const std::optional<std::string>& path = outputs.*format.path;
      if (!path || is_stdout(*path) || is_stream(*path) != streams) continue;
      attempt([&] {
        if (!streams && format.text != json_report)
          return replace_report(*path, format.text(report), is_stopped(report));
        write_file(*path, format.text(report), /*may_wait=*/!was_interrupted());
      });
    }
  };
  // Files on disk come first: any stream may keep the program waiting until it is stopped.
  write_files(/*streams=*/false);
  const StoppableWait wait;
  attempt([&] { print_report(outputs, report); });
  write_files(/*streams=*/true);
  if (!failures.empty()) throw Error("{}", fmt::join(failures, "\n"));
}

}  // namespace

std::vector<Option> output_options(Outputs& outputs, OutputsOf kind) {
  std::vector<Option> options{
      {"--format", &outputs.format, "FORMAT", "The format of stdout, unless a report's FILE is -", {"table", "json"}}};
  if (kind == OutputsOf::results) options.front().choices = {"table", "autotest", "tf", "google-benchmark", "json"};
  for (const FileFormat& format : kFileFormats) {
    if (kind == OutputsOf::plan && !format.for_plans) continue;
    if (kind == OutputsOf::comparison && !format.for_comparisons) continue;
    if (kind == OutputsOf::history && !format.for_histories) continue;
    options.push_back({format.flag, &(outputs.*format.path), "FILE", format.help});
  }
  if (kind == OutputsOf::history) return options;
  if (kind != OutputsOf::comparison) {
    options.push_back({"--log-placement", &outputs.log_placement, "", "List the device and kernel of every node"});
  }
  if (kind != OutputsOf::plan) {
    options.push_back({"--allow-noisy", &outputs.allow_noisy, "", "Count noisy and unsure cases as passed"});
  }
  return options;
}

void check_outputs(const Outputs& outputs, std::span<const std::filesystem::path> inputs) {
  if (outputs.html) require_chart_library();
  for (const FileFormat& format : kFileFormats) {
    const std::optional<std::string>& path = outputs.*format.path;
    if (!path) continue;
    if (path->empty()) throw UsageError("{} needs the name of a file", format.flag);
    if (is_stdout(*path)) check_stdout(outputs, format);
    check_writable(*path);
    if (is_stream(*path)) continue;
    if (is_among(*path, inputs)) {
      throw UsageError("{} {} would overwrite an input of this command. Choose another file", format.flag, *path);
    }
    if (format.text != json_report) check_room_for_previous(*path, inputs, files_of(outputs));
    for (const FileFormat& earlier : std::span(kFileFormats, &format)) {
      if (!(outputs.*earlier.path) || !same_file(*path, *(outputs.*earlier.path))) continue;
      throw UsageError("{} and {} both name {}. Give each a file of its own", earlier.flag, format.flag, *path);
    }
  }
}

WithSamples samples_for(const Outputs& outputs) { return outputs.html ? WithSamples::yes : WithSamples::no; }

std::vector<std::filesystem::path> files_of(const Outputs& outputs) {
  std::vector<std::filesystem::path> files;
  for (const FileFormat& format : kFileFormats) {
    if (outputs.*format.path) files.emplace_back(*(outputs.*format.path));
  }
  return files;
}

int write_outputs(const Outputs& outputs, const Results& results, const Comparison* against) {
  write_report(outputs, {.results = &results, .comparison = against});
  return exit_code({.results = &results, .comparison = against, .allow_noisy = outputs.allow_noisy});
}

void write_stopped_run(const Outputs& outputs, const Results& results, const Baseline* baseline) {
  write_report(outputs, {.results = &results, .pending_baseline = baseline});
}

void write_plan(const Outputs& outputs, const Results& plan) {
  write_report(outputs, {.results = &plan, .is_plan = true});
}

void write_comparison(const Outputs& outputs, const Comparison& comparison) {
  write_report(outputs, {.comparison = &comparison});
}

void write_history(const Outputs& outputs, const History& history) { write_report(outputs, {.history = &history}); }

void print_document(const Document& document) { print(terminal_text(document, wants_colour(stdout))); }

}  // namespace tbench
