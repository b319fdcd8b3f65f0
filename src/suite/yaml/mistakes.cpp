#include "suite/yaml/mistakes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace tbench::suite {

void Mistakes::add(Place place, std::string_view key, std::string_view message) {
  ++count_;
  std::string line = place.source->name;
  if (place.line > 0) line += fmt::format(":{}:{}", place.line, place.column);
  if (!key.empty()) line += fmt::format(": {}", key);
  line += fmt::format(": {}", message);
  // Names of nodes and files come from the user, and must not steer the terminal.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, '?');
  lines_.try_emplace({place.source->order, place.line, place.column, std::string(key)}, std::move(line));
}

void Mistakes::add(Place place, std::string_view key, const UsageError& error) {
  const auto* placed = dynamic_cast<const Mistake*>(&error);
  add(placed ? placed->place : place, key, error.what());
}

void Mistakes::throw_if_any() const {
  constexpr size_t kMostListed = 200;
  if (lines_.empty()) return;
  if (lines_.size() == 1) throw UsageError("{}", lines_.begin()->second);
  std::string text = fmt::format("{} mistakes, so nothing was run:", lines_.size());
  for (const std::string& line : lines_ | std::views::values | std::views::take(kMostListed)) text += "\n" + line;
  if (lines_.size() > kMostListed) text += fmt::format("\n... and {} more", lines_.size() - kMostListed);
  throw UsageError("{}", text);
}

std::string shown(std::string_view text) {
  constexpr size_t kLongest = 100;
  if (text.size() <= kLongest) return fmt::format("{:?}", text);
  return fmt::format("{:?}...", text.substr(0, kLongest));
}

std::string suggestion(std::string_view word, std::span<const std::string_view> choices, std::string_view otherwise) {
  const auto closest = closest_word(word, choices);
  return closest ? fmt::format("did you mean {}?", *closest) : std::string(otherwise);
}

std::string listed(std::span<const std::string_view> words, std::string_view conjunction) {
  if (words.size() < 2) return fmt::format("{}", fmt::join(words, ""));
  return fmt::format("{} {} {}", fmt::join(words.first(words.size() - 1), ", "), conjunction, words.back());
}

}  // namespace tbench::suite
