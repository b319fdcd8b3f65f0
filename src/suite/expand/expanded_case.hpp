#pragma once

#include <span>
#include <string>
#include <vector>

#include "suite/case.hpp"
#include "suite/expand/mapping_entries.hpp"
#include "suite/expand/sweep.hpp"

namespace tbench::suite {

struct NamePart {
  /// Such as `threads` or `env.BATCH`.
  std::string key;
  std::string label;
};

/// One point of a Sweep, and the Case that is being made of it.
struct ExpandedCase {
  const Sweep* sweep;
  /// Which Entry it comes from.
  size_t entry;
  /// One for each key that was given, in written order.
  std::vector<const Setting*> settings;
  /// Those that its name is made of: the name, op, expression or model if there is one, and then all that vary.
  const Setting* stem = nullptr;
  std::string stem_label;
  std::vector<NamePart> varying;
  Case made;

  /// Null when the key was not given.
  const Setting* find(std::string_view key) const;
  /// As given, or else by default; null if the case has none. It takes `env.BATCH` too.
  Json value_of(std::string_view key) const;
  /// Of such an entry, as names show it; empty if the case has none.
  std::optional<std::string> entry_label(EntryName name) const;
};

/// The cases of one entry in order, the key written first varying slowest. Each has its params, name, origin and
/// reproduction line.
std::vector<ExpandedCase> expand_sweeps(std::span<const Sweep> sweeps, size_t entry);

/// The name, with no mention of `left_out`.
std::string name_of(const ExpandedCase& expanded, std::span<const std::string> left_out = {});

/// The keys that hold a case to its control.
constexpr std::string_view kVersusGates[] = {"max_regression", "max_deviation"};

/// `key: value` for each of the settings but `versus` and its gates, which need a second case.
std::vector<std::string> assignments_of(const ExpandedCase& expanded);

}  // namespace tbench::suite
