#include "run/command/metric.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "run/process/output_text.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A longer line is read as several, which are cut at a space, or at least outside a number.
constexpr size_t kLongestLine = 4 << 20;
constexpr size_t kMostValuesForMedian = 4'000'000;

/// These ways to anchor at the ends of the whole text would mean something else in a block of lines.
bool anchors_at_text_ends(const std::string& regex) { return RE2::PartialMatch(regex, R"(\\[Az]|\(\?[a-zU]*-)"); }

}  // namespace

MetricReader::MetricReader(const Params& metric) : skip_(metric.integer("skip")) {
  const std::string regex = metric.text("regex");
  line_pattern_ = std::make_unique<RE2>(regex);
  block_pattern_ = std::make_unique<RE2>(anchors_at_text_ends(regex) ? "" : "(?m)" + regex);
  if (metric.has("decimal")) decimal_ = metric.text("decimal") == "comma" ? DecimalMark::comma : DecimalMark::point;
  if (!metric.is_text("pick")) {
    wanted_ = metric.integer("pick");
  } else if (metric.text("pick") != "first") {
    pick_ = metric.text("pick");
  }
}

MetricReader::~MetricReader() = default;

void MetricReader::read(std::string_view output) {
  size_t end = output.find_last_of("\r\n");
  if (end == std::string_view::npos && unfinished_line_.size() > kLongestLine) {
    end = output.find_last_of(" \t");
    if (end == std::string_view::npos) end = std::min(output.find_last_not_of("0123456789.,eE+-"), output.size() - 1);
  }
  if (end != std::string_view::npos) {
    read_lines(unfinished_line_.append(output.substr(0, end + 1)));
    unfinished_line_.clear();
    output.remove_prefix(end + 1);
  }
  unfinished_line_ += output;
}

void MetricReader::read_lines(std::string_view output) {
  const std::string text = plain_lines(output);
  if (!RE2::PartialMatch(text, *block_pattern_)) return;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    absl::string_view group;
    if (!line.empty() && RE2::PartialMatch({line.data(), line.size()}, *line_pattern_, &group)) {
      take(line, {group.data(), group.size()});
    }
  }
}

/// Tries the line with something else in the place of `piece`, and with nothing.
bool MetricReader::asks_for(std::string_view line, std::string_view group, std::string_view piece) const {
  const auto matches_alike = [&](size_t length) {
    std::string changed(line);
    changed.replace(piece.data() - line.data(), piece.size(), length, '\x01');
    const size_t start = group.data() - line.data() - (piece.data() < group.data() ? piece.size() - length : 0);
    std::string_view again;
    return RE2::PartialMatch(changed, *line_pattern_, &again) && again == group &&
           again.data() == changed.data() + start;
  };
  return !matches_alike(piece.size()) && !matches_alike(0);
}

void MetricReader::take(std::string_view line, std::string_view group) {
  const int64_t ordinal = ++matches_ - skip_;
  if (ordinal < 1 || failure_ || (pick_.empty() && ordinal != wanted_)) return;
  PrintedNumber number =
      number_around(line, group, decimal_, [&](std::string_view piece) { return asks_for(line, group, piece); });
  if (pick_.empty() || pick_ == "last") {
    picked_ = std::move(number);
  } else {
    accumulate(std::move(number));
  }
}

void MetricReader::accumulate(PrintedNumber number) {
  if (!number.problem.empty()) {
    failure_ = number.problem;
  } else if (pick_ == "mean") {
    sum_ += number.value;
  } else if (pick_ == "median" && values_.size() == kMostValuesForMedian) {
    failure_ = fmt::format("`pick: median` keeps at most {} values; take `mean`", kMostValuesForMedian);
  } else if (pick_ == "median") {
    values_.push_back(number.value);
  } else if (picked_.text.empty() || (pick_ == "min" ? number.value < picked_.value : number.value > picked_.value)) {
    picked_ = std::move(number);
  }
}

PrintedNumber MetricReader::finish() {
  read_lines(std::exchange(unfinished_line_, {}));
  if (matches_ == 0) throw Error("no line of the output matches the metric's regex '{}'", line_pattern_->pattern());
  if (matches_ - skip_ < wanted_) {
    throw Error("`skip` and `pick` need {} lines that match the metric's regex, and there are {}", skip_ + wanted_,
                matches_);
  }
  if (failure_) throw Error("{}", *failure_);
  if (!picked_.problem.empty()) throw Error("{}", picked_.problem);
  if (pick_ != "mean" && pick_ != "median") return picked_;
  const double value = pick_ == "mean" ? sum_ / (matches_ - skip_) : median(std::move(values_));
  if (!std::isfinite(value)) throw Error("the {} of the metric's values is not a finite number", pick_);
  return {value, fmt::format("{}", value)};
}

}  // namespace tbench
