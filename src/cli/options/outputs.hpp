#pragma once

// The flags that say where results go, shared by `run`, `plan`, `report`, `compare` and `history`.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/document.hpp"
#include "results/history/history.hpp"
#include "results/result_json.hpp"

namespace tbench {

struct Outputs {
  std::string format = "table";  ///< of stdout
  std::optional<std::string> json, csv, junit, markdown, html, trace;
  /// Lists each node's device and kernel below the table. A plan always does.
  bool log_placement = false;
  /// Reports then call a noisy case forgiven, as the exit code does.
  bool allow_noisy = false;
};

enum class OutputsOf { results, plan, comparison, history };

/// --format, the flags that take a file, and --log-placement and --allow-noisy where they apply.
std::vector<Option> output_options(Outputs& outputs, OutputsOf kind);

/// For before anything runs. Throws a UsageError if a file cannot be written, is named twice, or is one of `inputs`,
/// or if two reports are to go to stdout.
void check_outputs(const Outputs& outputs, std::span<const std::filesystem::path> inputs);

/// Whether the reports need the samples of the results that are read for them.
WithSamples samples_for(const Outputs& outputs);

/// The files that the flags name.
std::vector<std::filesystem::path> files_of(const Outputs& outputs);

/// Prints the results, or the plan, and writes every file that was asked for. `against` is from `run --baseline`.
/// A file that cannot be written does not cost the others: the Error comes last. Returns the run's exit code.
int write_outputs(const Outputs& outputs, const Results& results, const Comparison* against = nullptr);
/// `baseline` is the one that it was to be held against, if any.
void write_stopped_run(const Outputs& outputs, const Results& results, const Baseline* baseline);
void write_plan(const Outputs& outputs, const Results& plan);
void write_comparison(const Outputs& outputs, const Comparison& comparison);
void write_history(const Outputs& outputs, const History& history);

/// To stdout, for a person.
void print_document(const Document& document);

}  // namespace tbench
