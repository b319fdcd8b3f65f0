#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <ranges>
#include <set>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"

namespace tbench {
namespace {

/// A warning split around its first percentage, in which alone many cases' warnings differ.
struct Wording {
  std::string rest;  ///< with the number cut out
  size_t at = 0;
  std::optional<double> percent;
};

Wording wording_of(const std::string& warning) {
  const size_t end = warning.find('%');
  if (end == warning.npos || end == 0) return {warning};
  const size_t start = warning.find_last_not_of("0123456789.", end - 1) + 1;
  double percent = 0;
  if (std::from_chars(&warning[start], &warning[end], percent).ec != std::errc()) return {warning};
  return {warning.substr(0, start) + warning.substr(end), start, percent};
}

/// For each warning, the text that it shares with those that differ from it only in that percentage.
std::map<std::string, std::string> shared_warnings(const Results& results) {
  std::map<std::string, Wording> wordings;
  std::map<std::string, std::set<double>> percents;
  for (const Result& result : results.cases) {
    for (const std::string& warning : result.warnings) {
      const Wording& wording = wordings[warning] = wording_of(warning);
      if (wording.percent) percents[wording.rest].insert(*wording.percent);
    }
  }
  std::map<std::string, std::string> texts;
  for (auto& [warning, wording] : wordings) {
    const std::set<double>& all = percents[wording.rest];
    const bool shared = wording.percent && all.size() > 1;
    texts[warning] =
        shared ? wording.rest.insert(wording.at, fmt::format("{}% to {}", *all.begin(), *all.rbegin())) : warning;
  }
  return texts;
}

/// Notes in the order of their first case, each with all the cases that share it.
class SharedNotes {
 public:
  void add(const Result& result, const Cell& tag, const std::string& text) {
    const auto [position, is_new] = positions_.try_emplace({tag.text, text}, notes_.size());
    if (is_new) notes_.push_back({{.tag = tag, .text = text}, {}});
    std::vector<const Result*>& cases = notes_[position->second].second;
    if (cases.empty() || cases.back() != &result) cases.push_back(&result);
  }

  std::vector<Note> finish(const Results& results) && {
    const CaseNames names(results);
    std::vector<Note> finished;
    for (auto& [note, cases] : notes_) {
      note.subject = subject(cases, results.cases.size(), names);
      finished.push_back(std::move(note));
    }
    return finished;
  }

 private:
  static std::string subject(const std::vector<const Result*>& cases, size_t case_count, const CaseNames& names) {
    constexpr size_t kMostNamed = 3;
    if (cases.size() == case_count && case_count > 1) return "every case";
    std::vector<std::string> titles;
    for (const Result* result : cases | std::views::take(kMostNamed)) titles.push_back(names.title(*result));
    const std::string named = fmt::format("{}", fmt::join(titles, ", "));
    return cases.size() > kMostNamed ? fmt::format("{} and {} more", named, cases.size() - kMostNamed) : named;
  }

  std::vector<std::pair<Note, std::vector<const Result*>>> notes_;
  std::map<std::pair<std::string, std::string>, size_t> positions_;
};

}  // namespace

Section notes_section(const Results& results) {
  SharedNotes notes;
  const std::map<std::string, std::string> texts = shared_warnings(results);
  for (const Result& result : results.cases) {
    for (const std::string& warning : result.warnings)
      notes.add(result, {"warning", Tone::doubtful}, texts.at(warning));
  }
  // Failures come last, where a long log ends.
  for (const Result& result : results.cases) {
    if (tone_of(result.status) == Tone::good) continue;
    notes.add(result, status_cell(result), result.reason.value_or("no reason was recorded"));
  }
  return {.topic = Topic::notes, .notes = std::move(notes).finish(results)};
}

Section commands_section(const Results& results) {
  Section section{.topic = Topic::commands, .title = "To repeat the cases that did not pass"};
  std::set<std::string_view> listed;
  for (const Result& result : results.cases) {
    if (tone_of(result.status) == Tone::good || tone_of(result.status) == Tone::faint || result.reproduce.empty())
      continue;
    if (listed.insert(result.reproduce).second) section.commands.push_back(reproduce_command(result));
  }
  return section;
}

}  // namespace tbench
