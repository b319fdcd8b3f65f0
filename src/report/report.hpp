#pragma once

// Each format is one function of a Report, in a file of its own.

#include <string>
#include <string_view>

#include "report/document.hpp"
#include "results/comparison.hpp"
#include "results/history/history.hpp"
#include "results/result.hpp"

namespace tbench {

/// A run or a plan has `results`, `compare` has `comparison`, `run --baseline` has both, and `history` only its own.
struct Report {
  const Results* results = nullptr;
  const Comparison* comparison = nullptr;
  const History* history = nullptr;
  bool is_plan = false;
  bool list_placement = false;
  bool allow_noisy = false;
  /// Of a gated run that was stopped before its comparison. Only the results file keeps it.
  const Baseline* pending_baseline = nullptr;
};

/// Every format but JSON says this of such a run, and by it a file on disk is told from that of a finished one.
constexpr std::string_view kStoppedRun = "the run stopped before its end";
bool is_stopped(const Report& report);

/// 0, 1, 3 or 4, for the cases and the comparison together.
int exit_code(const Report& report);

Document document_of(const Report& report);

std::string terminal_text(const Document& document, bool colour);

std::string json_report(const Report& report);
std::string csv_report(const Report& report);
std::string junit_report(const Report& report);
std::string markdown_report(const Report& report);
/// Throws a UsageError if this build has no chart library.
std::string html_report(const Report& report);
void require_chart_library();

/// These need `results`.
std::string autotest_report(const Report& report);
std::string tf_report(const Report& report);
std::string trace_report(const Report& report);
std::string google_benchmark_report(const Report& report);
/// The time of one iteration or item. That format leaves out a case that has none.
std::optional<double> google_benchmark_seconds(const Result& result);

}  // namespace tbench
