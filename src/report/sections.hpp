#pragma once

// The parts from which `document_of` builds a Document.

#include <vector>

#include "report/document.hpp"
#include "results/comparison.hpp"
#include "results/history/history.hpp"
#include "results/result.hpp"

namespace tbench {

Section results_section(const Results& results);
Section plan_section(const Results& plan);

/// A row for each host, if cases have `accept`.
Section acceptance_section(const Results& results, const Comparison* gate);
/// How each case moved over the laps of `run --for`.
Section laps_section(const Results& results);

/// The totals of cases with a `count`, each with the cases that matter most.
Section total_section(const Results& results);
Section total_section(const Comparison& comparison);

/// For a comparison with prices: its offers, and what each case costs.
Section offers_section(const Comparison& comparison);
Section costs_section(const Comparison& comparison);

/// A table for each set of variants, with a row for each group.
std::vector<Section> versus_sections(const Results& results);

Section placement_section(const Result& result, const std::string& title);
Section profile_section(const Result& result, const std::string& title);
/// The profile summed by type of op. It has no rows where that would sum nothing.
Section op_profile_section(const Result& result, const std::string& title);

/// The warnings, and why cases did not pass. What several cases share is said once.
Section notes_section(const Results& results);
/// The lines that run those cases again.
Section commands_section(const Results& results);

/// The cases, then what differs between the runs, then the warnings.
std::vector<Section> comparison_sections(const Comparison& comparison);

/// Its tables have a row for each trend, in their order.
Document history_document(const History& history);
/// The short hash of its commit, or else the stem of its file.
std::string run_tag(const RunReadings& run);
/// Such as `slower: +8.1% (+6.9% to +9.3%) at 1a2b3c4d5e "Unroll the loop"`.
std::string change_line(const History& history, const Trend& trend, const TrendChange& change);

}  // namespace tbench
