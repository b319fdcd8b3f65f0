#pragma once

#include <vector>

#include "suite/expand/entries.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/values/setting.hpp"

namespace tbench::suite {

/// The cases of one entry that share a row of `each` and an op or model, and so take the same keys: the product of
/// its axes.
struct Sweep {
  struct Axis {
    WrittenKey written_key;
    /// The key's place among all that were written for the entry, which orders the cases.
    size_t position;
    std::vector<const Setting*> values;
    /// Whether names tell its values apart entry by entry, as they do for `env: {BATCH: [1, 4]}`.
    bool by_entry = false;
  };

  const KeyTable* table;
  /// Of the row, or else of the entry.
  Place place;
  /// In written order.
  std::vector<Axis> axes;
  /// What the entry's cases are sorted by: at each position, the index of the value. Here all are 0 but those of the
  /// row and of the op or model.
  std::vector<int> order;
  /// The control's values, if there is a `versus`.
  std::vector<const Setting*> versus;
  /// The entry of `metrics` that it is for, if any.
  std::string figure;

  /// Null when no such key was given.
  const Axis* find(std::string_view key) const;
  /// How many cases; in floating point, since a few sweeps can overflow any integer.
  double size() const;
};

/// Decides which written keys reach which cases, and reads their values. Leaves out what is too wrong to go on with.
std::vector<Sweep> sweeps_of(const Entry& entry, std::span<const WrittenKey> overrides, Settings& settings,
                             YamlStore& store, Mistakes& mistakes);

}  // namespace tbench::suite
