#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// A case's place among those that are timed in turns. The members of a group need not stand together in the suite.
struct Versus {
  /// The id of the case that the others are measured against, which also tells the groups apart. The control is a
  /// member, and names itself. A group has at least two members.
  std::string control;
  /// The members' name without the keys that they differ in, such as `sigmoid`.
  std::string group;
  /// What sets this member apart, such as `impl=simd`.
  std::string label;
  /// The keys that the members differ in.
  std::vector<std::string> keys;
};

/// For a case that is one of a command's `metrics`.
struct Figure {
  std::string name;
  /// The same for all cases that take their values from the same runs.
  std::string runs;
};

/// One validated case, after sweeps.
struct Case {
  /// Unique in its Suite; see base/case_id.hpp.
  std::string id;
  std::string name;
  /// Every key that the case takes but `name`, in the forms that suite/keys/keys.hpp lists.
  Params params;
  /// The argument of `--case` that runs it again: one line of YAML, not quoted for a shell.
  std::string reproduce;
  /// Such as `suite.yaml:12`, or `--case`.
  std::string origin;
  /// Shared by the cases that one item of `cases` expands to.
  size_t entry = 0;
  std::optional<Versus> versus;
  std::optional<Figure> figure;
  /// The entries of `env` and `versus.env` that hold a `${NAME}`, as written, in the form of `params`. A result shows
  /// these, since `params` has their values.
  Params written_env;
  /// The variables whose values are masked in the case's output, for a Mask.
  Params secrets;

  bool is_command() const { return params.has("command"); }
  bool is_control() const { return versus && versus->control == id; }
};

using ValuesFor = std::function<std::vector<std::string>(const Case&)>;

/// Replaces each case by those that a sweep of `key` over its words would have given: `cuda:each` becomes `cuda:0` and
/// `cuda:1` so. Id, name, reproduction line and `versus` follow. A case that is given no words stays as it is.
std::vector<Case> with_variants(std::vector<Case> cases, std::string_view key, const ValuesFor& values_for);

}  // namespace tbench
