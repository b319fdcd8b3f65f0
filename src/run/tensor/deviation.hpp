#pragma once

// The variants of a race are processes on one host. The control puts its outputs into a file that has no name and ends
// with it, and each other variant measures its distance from them.

#include <optional>

#include "base/descriptor.hpp"
#include "base/named_tensor.hpp"
#include "base/params.hpp"

namespace tbench {

/// The tensors of a case's first iteration. A few elements of an input stand for it.
struct FirstIteration {
  NamedTensors inputs;
  NamedTensors outputs;
};

/// What tells one input from another, in any dtype.
HostTensor sample_of(const HostTensor& input);

class SharedIteration {
 public:
  explicit SharedIteration(const FirstIteration& iteration);

  /// How another process finds it while this object lives.
  const Params& address() const { return address_; }

 private:
  Descriptor file_;
  Params address_;
};

/// norm(own - control's) / norm(control's), over all outputs that the two have in common: by name or else by place, and
/// of one shape. Nothing where there are none, or the inputs differ. Throws an Error if `address` cannot be read,
/// or under `needs_all` if one of the control's outputs has no match.
std::optional<double> deviation_from(const Params& address, const FirstIteration& own, bool needs_all);

}  // namespace tbench
