#include "run/command/printed_number.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/text.hpp"

namespace tbench {
namespace {

constexpr std::string_view kTypesetMinus = "\u2212";
/// What may stand inside a number, and between two as well. A plain space parts columns far more often than thousands.
constexpr std::string_view kMarks[] = {",", "_", "'", "\u2019", "\u00A0", "\u202F", "\u2009"};

/// A piece of a line, which grows to either side.
class LinePiece {
 public:
  LinePiece(std::string_view line, std::string_view piece)
      : line_(line), begin_(piece.data() - line.data()), end_(begin_ + piece.size()) {}

  std::string_view text() const { return line_.substr(begin_, end_ - begin_); }
  std::string_view before() const { return line_.substr(0, begin_); }
  std::string_view after() const { return line_.substr(end_); }

  /// Over digits, points and an exponent.
  void grow() {
    while (begin_ > 0 && is_inside_number(begin_ - 1) && is_inside_number(begin_)) --begin_;
    while (is_inside_number(end_) && is_inside_number(end_ - 1)) ++end_;
  }

  /// Over marks between digits too.
  void grow_over_marks(const AsksFor& asks_for) {
    const auto joins = [&](size_t at, std::string_view mark) {
      return digit_at(at - 1) && line_.substr(at).starts_with(mark) && digit_at(at + mark.size()) &&
             !asks_for(line_.substr(at, mark.size()));
    };
    constexpr size_t kLongest = 100;
    for (size_t length = 0; length != text().size() && text().size() < kLongest;) {
      length = text().size();
      for (const std::string_view mark : kMarks) {
        if (joins(begin_ - mark.size(), mark) && !ends_a_name(begin_ - mark.size())) begin_ -= mark.size() + 1;
        if (joins(end_, mark)) end_ += mark.size() + 1;
        grow();
      }
    }
  }

  /// The dash of `step-5` or `3-5` is no sign, and the point of `avg.5` no decimal one.
  void take_sign(const AsksFor& asks_for) {
    for (const std::string_view lead : {std::string_view("."), std::string_view("-"), kTypesetMinus}) {
      if (!before().ends_with(lead) || (lead == "." && text().find_first_of(".,-+") != std::string_view::npos))
        continue;
      const size_t at = begin_ - lead.size();
      const char previous = char_at(at - 1);
      const bool stands_free = !is_word_character(previous) && std::string_view(".-)]").find(previous) == line_.npos;
      if (stands_free && !asks_for(line_.substr(at, lead.size()))) begin_ = at;
    }
  }

 private:
  /// An index that wraps around below 0 is past the end too.
  char char_at(size_t at) const { return at < line_.size() ? line_[at] : '\0'; }
  bool digit_at(size_t at) const { return is_digit(char_at(at)); }
  bool sign_at(size_t at) const { return char_at(at) == '+' || char_at(at) == '-'; }
  bool exponent_at(size_t at) const {
    return (char_at(at) == 'e' || char_at(at) == 'E') && digit_at(at - (char_at(at - 1) == '.' ? 2 : 1)) &&
           digit_at(at + (sign_at(at + 1) ? 2 : 1));
  }
  bool is_inside_number(size_t at) const {
    if (char_at(at) == '.') return digit_at(at - 1) && (digit_at(at + 1) || exponent_at(at + 1));
    return digit_at(at) || exponent_at(sign_at(at) ? at - 1 : at);
  }
  /// As the digits of `resnet50` do.
  bool ends_a_name(size_t end) const {
    while (digit_at(end - 1) || (char_at(end - 1) == '_' && digit_at(end - 2))) --end;
    return is_word_character(char_at(end - 1));
  }

  std::string_view line_;
  size_t begin_;
  size_t end_;
};

/// Without the full stop of a sentence, or the dots of a progress line.
std::string_view without_punctuation(std::string_view group) {
  group = trimmed(group);
  const size_t last = group.find_last_not_of(".,");
  if (last == group.npos) return group;
  group = group.substr(0, last + 1);
  if (group.starts_with("..") || group.starts_with(',')) group.remove_prefix(group.find_first_not_of(".,"));
  return group;
}

std::optional<PrintedNumber> plain_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value)) return std::nullopt;
  return PrintedNumber{value, std::string(text)};
}

std::optional<PrintedNumber> number_with(std::string_view printed, DecimalMark decimal) {
  static const std::string kMark = "[,_' \u2019\u00A0\u202F\u2009]";
  // Groups of three, or in India of two and a last one of three.
  static const RE2 kGrouped(
      fmt::format(R"([-+]?[1-9]\d{{0,2}}(?:(?:{0}\d{{3}})+|(?:,\d\d)+,\d{{3}})(?:[.eE][-+eE\d]*)?)", kMark));
  static const RE2 kAnyMark(kMark);
  std::string text(printed);
  if (text.starts_with(kTypesetMinus)) text.replace(0, kTypesetMinus.size(), "-");
  if (decimal == DecimalMark::comma) {
    for (char& c : text) c = c == ',' ? '.' : c == '.' ? ',' : c;
  }
  if (auto number = plain_number(text)) return number;
  if (!RE2::FullMatch(text, kGrouped)) return std::nullopt;
  RE2::GlobalReplace(&text, kAnyMark, "");
  return plain_number(text);
}

PrintedNumber ambiguous(std::string_view text, const std::optional<PrintedNumber>& with_point,
                        const PrintedNumber& with_comma) {
  return {.problem = fmt::format("'{}' could be {} or {}; give the metric `decimal: point` or `decimal: comma`", text,
                                 with_point ? with_point->text : "two numbers", with_comma.text)};
}

/// Nothing if `text` is not one number. `is_captured` says that the regex's group takes it for one.
std::optional<PrintedNumber> number_in_text(std::string_view text, DecimalMark decimal, bool is_captured) {
  if (decimal != DecimalMark::unknown) return number_with(text, decimal);
  auto with_point = number_with(text, DecimalMark::point);
  if (text.find(',') == text.npos) return with_point;
  auto with_comma = number_with(text, DecimalMark::comma);
  if (with_comma && (with_point || !is_captured)) return ambiguous(text, with_point, *with_comma);
  return with_point ? with_point : with_comma;
}

/// What the regex passes over beside the number, though it changes the value: the `k` of `12.5k`, the `1m` of `1m23s`.
std::optional<std::string> rest_of_quantity(const LinePiece& number, const AsksFor& asks_for) {
  static const RE2 kAfter(R"(([kKMG])(?:[^\w]|$)|([:hm])\d\d?(?:[^\d]|$))");
  static const RE2 kBefore(R"((?:^|[^\w:.])[\d:hm]*[1-9][\d:hm]*([:hm])$)");
  constexpr size_t kNear = 16;
  const std::string_view before = number.before().substr(std::max(number.before().size(), kNear) - kNear);
  std::string_view after = number.after().substr(0, kNear);
  std::string_view scale, mark;
  if (after.find_first_of("kKMG:hm") == 0 && RE2::Consume(&after, kAfter, &scale, &mark)) {
    if (!scale.empty()) mark = scale;
    if (!asks_for(mark))
      return fmt::format("{}{}", number.text(), number.after().substr(0, after.data() - mark.data()));
  }
  const bool may_be_seconds = std::min(number.text().find_first_of(".,"), number.text().size()) <= 2;
  if (may_be_seconds && before.find_last_of(":hm") + 1 == before.size() && RE2::PartialMatch(before, kBefore, &mark) &&
      !asks_for(mark)) {
    return fmt::format("{}{}", before.substr(before.find_last_not_of("0123456789:hm") + 1), number.text());
  }
  return std::nullopt;
}

}  // namespace

PrintedNumber number_around(std::string_view line, std::string_view group, DecimalMark decimal,
                            const AsksFor& asks_for) {
  group = without_punctuation(group);
  const auto no_number = [](std::string_view text) {
    return PrintedNumber{.problem = fmt::format("the metric matched '{}', which is not a finite number", text)};
  };
  if (std::ranges::none_of(group, is_digit)) return no_number(group);
  LinePiece near(line, group);
  near.grow();
  LinePiece wide = near;
  wide.grow_over_marks(asks_for);
  const bool crosses_marks = wide.text().size() > near.text().size();
  // What is no number with its marks is a list, as in `12.5,13.5`.
  for (LinePiece* piece : {&wide, &near}) {
    piece->take_sign(asks_for);
    std::optional<PrintedNumber> number = number_in_text(piece->text(), decimal, piece == &near || !crosses_marks);
    if (!number) continue;
    const std::optional<std::string> whole = rest_of_quantity(*piece, asks_for);
    if (!whole) return std::move(*number);
    return {.problem = fmt::format("the metric matched only '{}' of '{}'; have the program print a plain number, or if "
                                   "that part is meant, add the text next to it to the regex",
                                   piece->text(), trimmed(*whole))};
  }
  return no_number(near.text());
}

}  // namespace tbench
