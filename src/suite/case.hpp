#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// A case's place among those that are timed in turns. The members of a group need not stand together in the suite.
struct Versus {
  /// The id of the case that the others are measured against, which also tells the groups apart. The baseline is a
  /// member, and names itself. A group has at least two members.
  std::string baseline;
  /// The members' name without the keys that they differ in, such as `sigmoid`.
  std::string group;
  /// What sets this member apart, such as `impl=simd`.
  std::string label;
  /// The keys that the members differ in.
  std::vector<std::string> keys;
};

/// One validated case, after sweeps.
struct Case {
  /// Unique in its Suite; see base/case_id.hpp.
  std::string id;
  std::string name;
  /// Every key that the case takes but `name`, in the forms that suite/keys.hpp lists.
  Params params;
  /// The argument of `--case` that runs it again: one line of YAML, not quoted for a shell.
  std::string reproduce;
  /// Such as `suite.yaml:12`, or `--case`.
  std::string origin;
  std::optional<Versus> versus;

  bool is_command() const { return params.has("command"); }
  bool is_baseline() const { return versus && versus->baseline == id; }
};

/// The case that a sweep would have given had it set `key` to the word `value`: `cuda:each` becomes `cuda:0` so.
/// Id, name, reproduction line and `versus` follow. Where the id should stay as asked for, as when `device: auto` is
/// settled, change `params` alone.
Case variant_of(const Case& original, std::string_view key, std::string_view value);

}  // namespace tbench
