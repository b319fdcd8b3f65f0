#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "base/error.hpp"

namespace tbench::suite {

/// A suite file, or a flag that holds YAML.
struct Source {
  /// As messages show it.
  std::string name;
  /// What its paths are relative to; absolute.
  std::filesystem::path folder;
  /// Mistakes are listed by this, and then by line.
  size_t order = 0;
};

struct Place {
  const Source* source = nullptr;
  /// From 1; 0 stands for the source as a whole.
  int line = 0;
  int column = 0;
};

/// An error that knows where it was made.
class Mistake : public UsageError {
 public:
  template <class... Args>
  Mistake(Place place, fmt::format_string<Args...> format, Args&&... args)
      : UsageError(format, std::forward<Args>(args)...), place(place) {}

  Place place;
};

/// Collects mistakes, so that a user hears of all in one go. One place and key gets one line, however many cases it
/// spoils.
class Mistakes {
 public:
  /// `key` may be empty.
  void add(Place place, std::string_view key, std::string_view message);
  /// At the error's own place if it is a Mistake.
  void add(Place place, std::string_view key, const UsageError& error);

  /// Counts repeated ones too, so that a caller can tell whether a step added any.
  size_t count() const { return count_; }
  /// Throws a UsageError that lists them.
  void throw_if_any() const;

 private:
  std::map<std::tuple<size_t, int, int, std::string>, std::string> lines_;
  size_t count_ = 0;
};

/// A user's text for a message: quoted, cut short, and with control characters escaped.
std::string shown(std::string_view text);

/// "did you mean filters?" where a choice is close to `word`, and else `otherwise`.
std::string suggestion(std::string_view word, std::span<const std::string_view> choices, std::string_view otherwise);

/// Such as "a, b or c".
std::string listed(std::span<const std::string_view> words, std::string_view conjunction = "or");

}  // namespace tbench::suite
