#pragma once

#include <span>
#include <vector>

#include "suite/expand/entries.hpp"

namespace tbench::suite {

/// All keys that are written for one row of an entry, or for an entry with no rows.
struct WrittenCase {
  Place place;
  /// In written order: defaults, the entry's keys with the row's after `each`, and flags. A flag takes the place of
  /// the key that it overrides. One such as `env.BATCH` is here under that name too. A key may be here twice, and
  /// `winner` picks.
  std::vector<WrittenKey> keys;
  int row = 0;

  /// Null when the key is not written.
  const WrittenKey* winner(std::string_view key) const;
};

/// One for each row of `each`. Rows that flags have made alike count once.
std::vector<WrittenCase> written_cases_of(const Entry& entry, std::span<const WrittenKey> overrides, YamlStore& store,
                                          Mistakes& mistakes);

}  // namespace tbench::suite
