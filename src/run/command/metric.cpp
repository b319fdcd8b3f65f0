#include "run/command/metric.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "run/process/output_text.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A longer line is read as several, which are cut at a space.
constexpr size_t kLongestLine = 4 << 20;
constexpr size_t kMostValuesForMedian = 4'000'000;

std::optional<double> finite_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string no_number(std::string_view text) {
  return fmt::format("the metric matched '{:.40}', which is no finite number", text);
}

/// These ways to anchor at the ends of the whole text would mean something else in a block of lines.
bool anchors_at_text_ends(const std::string& regex) { return RE2::PartialMatch(regex, R"(\\[Az]|\(\?[a-zU]*-)"); }

}  // namespace

MetricReader::MetricReader(const Params& metric) : skip_(metric.integer("skip")) {
  const std::string regex = metric.text("regex");
  line_pattern_ = std::make_unique<RE2>(regex);
  block_pattern_ = std::make_unique<RE2>(anchors_at_text_ends(regex) ? "" : "(?m)" + regex);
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
    end = std::min(output.find_last_of(" \t"), output.size() - 1);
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
      take(trimmed({group.data(), group.size()}));
    }
  }
}

void MetricReader::take(std::string_view text) {
  const int64_t number = ++matches_ - skip_;
  if (number < 1) return;
  if (pick_ == "last" || (pick_.empty() && number == wanted_)) {
    picked_.text = text;
  } else if (!pick_.empty() && !failure_) {
    accumulate(text);
  }
}

void MetricReader::accumulate(std::string_view text) {
  const std::optional<double> value = finite_number(text);
  if (!value) {
    failure_ = no_number(text);
  } else if (pick_ == "mean") {
    sum_ += *value;
  } else if (pick_ == "median" && values_.size() == kMostValuesForMedian) {
    failure_ = fmt::format("`pick: median` keeps at most {} values; take `mean`", kMostValuesForMedian);
  } else if (pick_ == "median") {
    values_.push_back(*value);
  } else if (picked_.text.empty() || (pick_ == "min" ? *value < picked_.value : *value > picked_.value)) {
    picked_ = {*value, std::string(text)};
  }
}

MetricValue MetricReader::finish() {
  read_lines(std::exchange(unfinished_line_, {}));
  if (matches_ == 0) throw Error("no line of the output matches the metric's regex '{}'", line_pattern_->pattern());
  if (matches_ - skip_ < wanted_) {
    throw Error("`skip` and `pick` need {} lines that match the metric's regex, and there are {}", skip_ + wanted_,
                matches_);
  }
  if (failure_) throw Error("{}", *failure_);
  if (pick_ == "mean") picked_.text = fmt::format("{}", sum_ / (matches_ - skip_));
  if (pick_ == "median") picked_.text = fmt::format("{}", median(std::move(values_)));
  const std::optional<double> value = finite_number(picked_.text);
  if (!value) throw Error("{}", no_number(picked_.text));
  return {*value, picked_.text};
}

}  // namespace tbench
