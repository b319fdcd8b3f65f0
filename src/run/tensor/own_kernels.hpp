#pragma once

#include <optional>

#include "backends/opaque_executable.hpp"
#include "run/tensor/tensor_case.hpp"
#include "workloads/workload.hpp"

namespace tbench {

/// The same model as tbench's own graph, for a case that ONNX Runtime runs. It tells the model's cost, and what its
/// outputs should be.
class OwnKernels {
 public:
  /// Nothing for any other case, and where tbench cannot read the model.
  static std::optional<OwnKernels> beside(const Params& params);

  /// Fills in what the runtime does not tell.
  void describe(Work& work) const;
  /// The outputs of one run on the CPU, itself checked against float64. Nothing where there is no such run.
  std::optional<Expectation> expectation(const TensorCaseOptions& options) const;

 private:
  explicit OwnKernels(Params params) : params_(std::move(params)), workload_(build_workload(params_)) {}

  Params params_;
  Workload workload_;
};

}  // namespace tbench
