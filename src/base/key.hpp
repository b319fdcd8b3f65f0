#pragma once

#include <string_view>
#include <vector>

namespace tbench {

/// What a key takes. Each comment gives the normalised value, as Params holds it.
enum class KeyType {
  flag,     ///< a boolean
  count,    ///< an integer from 1
  whole,    ///< an integer from 0
  integer,  ///< any integer
  number,   ///< a finite number above 0
  real,     ///< any finite number
  text,     ///< a string
  choice,   ///< one of `choices`
  shape,    ///< a list of integers from 1
  sizes,    ///< a shape in which one size may be -1
  window,   ///< a size from 1 for each of the key's `axes`, as in [height, width]
  margins,  ///< the same from 0
  padding,  ///< margins; or "same" or "valid"
  axes,     ///< a list of integers

  // No op takes these. suite/keys/keys.hpp gives their normalised values.
  small_count,
  non_negative,
  percentage,
  duration,
  wait,
  bytes,
  count_or_choice,
  average_bound,
  latency_bound,
  device,
  expression,
  regex,
  path,
  impl,
  function,
  program,
  cpus,
  command,
  names,
  fields,
  metric,
  environment,
  data,
  numbers,
  model,
  dims,
  options,
  versus,
  inputs,
  nodes,
};

/// The one declaration of a key, from which validation, ids, `tbench ops`, the schema and the reference all come.
struct Key {
  std::string_view name;
  KeyType type;
  /// As a suite would write it. With neither this nor `default_from`, the key is required unless `may_be_absent`.
  std::string_view default_value;
  std::string_view help;
  /// An earlier key of the same table, whose value is the default.
  std::string_view default_from;
  bool may_be_absent = false;
  std::vector<std::string_view> choices;
  /// The default is this many times the value of `default_from`, which is then a count.
  int default_times = 1;
  /// The word, such as `auto` or `off`, that gives the key no value.
  std::string_view null_word;
  /// The keys of a mapping.
  std::vector<Key> fields;
  int axes = 2;
  /// Whether `defaults` and `--set` pass it over, since a suite that has it there means it for another op.
  bool only_own = false;

  bool is_required() const { return default_value.empty() && default_from.empty() && !may_be_absent; }
};

}  // namespace tbench
