#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "base/error.hpp"
#include "base/named_tensor.hpp"

namespace tbench {

/// What the outputs of an opaque workload should be.
struct Expectation {
  /// Where they come from, as `check.against` has it. Empty where there is nothing to compare with.
  std::string against;
  NamedTensors outputs;
  /// The relative distance that rounding may explain, unless the case has a `tolerance`. See `usual_tolerance`.
  double tolerance = 0;
  /// Why there is nothing to compare with; or else, if not empty, why a difference need not be a fault.
  std::string doubt;
  /// For each output, or for none: an error that is allowed however small the values are.
  std::vector<double> floors;
};

/// For an Expectation of many ops that compute in `dtype`.
inline double usual_tolerance(DType dtype) { return std::max(1e-4, 4 * traits_of(dtype).product_rounding); }

/// The time of one of the nodes that a runtime makes of its model.
struct NodeTime {
  std::string node;
  std::string op;
  std::string kernel;
  double microseconds = 0;
  double flops = 0;  ///< 0 if unknown
};

/// Runs a graph for which `is_opaque` holds, or one that is too deep to check as one kernel. Its plan is one step.
class OpaqueExecutable : public Executable {
 public:
  /// Copies of those of the last iteration, in order. `tensor_of_npy_type` takes types that tbench lacks.
  virtual NamedTensors outputs() = 0;
  /// Works out in another way what the first iteration after `load(sources)` must give.
  virtual Expectation expectation(const SourceValues& sources) = 0;
  /// Whether later iterations may differ from the first.
  virtual bool draws_random_numbers() const { return false; }
  /// See Runnable.
  virtual std::optional<double> take_lost_seconds() { return std::nullopt; }
  /// From a pass of its own. Empty where it has no nodes to show.
  virtual std::vector<NodeTime> profile(const SourceValues& /*sources*/) { return {}; }

  HostTensor output(TensorId /*tensor*/) override { throw Error("an opaque graph does not hold its outputs"); }
  void poison_outputs() override {}
};

}  // namespace tbench
