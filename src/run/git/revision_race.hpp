#pragma once

#include <span>

#include "run/git/checkout.hpp"
#include "run/git/relocation.hpp"
#include "run/supervisor/host.hpp"
#include "run/supervisor/open_case.hpp"

namespace tbench {

/// One case on the files of two revisions. `after.against` is there if both were measured.
struct RacedPair {
  Result before;
  Result after;
};

/// Runs cases of the working tree on the files of checkouts. Results name the working tree's files, and are not held to
/// `max_error`: the spread of the repeats is in a race's interval.
struct RevisionRacer {
  const Relocation& relocation;
  std::span<const Host> hosts;
  CaseSettings settings;

  /// A case, or the members of a `versus`, as a plain run would.
  std::vector<Result> run(std::span<const Case* const> group, const Checkout& checkout) const;

  /// A `versus` between the two, repeated in fresh workers until it is clear whether `after` is slower by more than
  /// `threshold`, or up to a limit.
  RacedPair race(const Case& one, const Checkout& before, const Checkout& after, double threshold) const;
};

}  // namespace tbench
