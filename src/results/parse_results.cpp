#include "results/parse_results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "results/other_tools/other_tools.hpp"

namespace tbench {
namespace {

/// Copying a value recurses, and would overflow the stack on one that is nested without end.
constexpr int kMostLevels = 100;
/// Of the keys of a case.
constexpr int kCaseDepth = 3;

[[noreturn]] void refuse_syntax(std::string_view text, size_t position, std::string_view origin) {
  if (position > text.size()) {
    throw UsageError("{} is cut short: it ends in the middle of its JSON. Copy it again, or run the suite again",
                     origin);
  }
  const std::string_view read = text.substr(0, position - 1);
  const auto line = 1 + std::ranges::count(read, '\n');
  if (text.find("\"tbench-results\"") == text.npos) {
    throw UsageError("{}:{}: this is not JSON, so it is not a results file. `tbench run SUITE --json FILE` writes one",
                     origin, line);
  }
  constexpr size_t kAround = 20;
  throw UsageError(
      "{}:{}: these results are not valid JSON near {:?}. JSON has no NaN, Infinity, comments or trailing commas, "
      "and no text around it",
      origin, line, text.substr(read.size() - std::min(read.size(), kAround), 2 * kAround));
}

/// Under a callback the parser searches a whole list after each object in it, so the long lists are gathered apart.
struct CaseLists {
  Json::array_t of_run, of_baseline;

  void put_back(Json& document) && {
    for (const auto& [place, cases] : {std::pair("/cases", &of_run), std::pair("/baseline/cases", &of_baseline)}) {
      if (cases->empty()) continue;
      Json& list = document[Json::json_pointer(place)];
      if (list.is_array() && list.empty()) list = std::move(*cases);
    }
  }
};

}  // namespace

Json parse_results(std::string_view text, std::string_view origin, WithSamples samples) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) throw UsageError("{} is empty", origin);
  CaseLists lists;
  Json outer_key, inner_key;
  const auto keeps = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kMostLevels) throw UsageError("{} is nested more deeply than any results file", origin);
    if (event == Json::parse_event_t::key) {
      if (depth == 1) outer_key = value;
      if (depth <= 2) inner_key = value;
      return depth != kCaseDepth || samples == WithSamples::yes || value != "samples" || outer_key != "cases";
    }
    if (event != Json::parse_event_t::object_end || depth > kCaseDepth || inner_key != "cases") return true;
    const bool of_run = depth == kCaseDepth - 1 && outer_key == "cases";
    if (!of_run && !(depth == kCaseDepth && outer_key == "baseline")) return true;
    (of_run ? lists.of_run : lists.of_baseline).push_back(std::move(value));
    return false;
  };
  try {
    // As unsigned bytes, so that the linker cannot swap this file's optimised lexer for another file's copy.
    const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
    Json document = Json::parse(bytes, bytes + text.size(), keeps);
    std::move(lists).put_back(document);
    return document;
  } catch (const Json::parse_error& error) {
    if (const std::optional<std::string> strict = as_strict_json(text)) return parse_results(*strict, origin, samples);
    refuse_syntax(text, error.byte, origin);
  } catch (const Json::out_of_range&) {
    throw UsageError("{} is damaged: a number in it is too large", origin);
  }
}

}  // namespace tbench
