#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "base/params.hpp"
#include "base/ranks.hpp"
#include "measure/measure.hpp"
#include "results/work.hpp"
#include "run/tensor/deviation.hpp"

namespace tbench {

struct TensorCaseOptions {
  /// The size of the OpenMP team, which the caller has set.
  int threads = 1;
  /// Host memory that the case may take.
  std::optional<int64_t> available_memory;
  /// See CompileOptions.
  std::string absent_gpu;
  /// The size of the job: known while planning too, when `ranks` is null.
  int rank_count = 1;
  Ranks* ranks = nullptr;
  /// See CompileOptions.
  Choosing choosing = Choosing::remembered;
  std::map<std::string, std::string> algorithms;
};

/// The `available_memory` of one of the `processes` that share this host.
std::optional<int64_t> memory_for_each_of(int processes);

/// An `op`, `expr`, `graph` or `model` case inside its worker, from its keys to something checked that can be timed.
/// Anything here may throw an Error or Unsupported. With ranks, all of them must make the same calls.
class TensorCase {
 public:
  /// Builds and compiles, and allocates nothing but for a race of algorithms: this much is a plan.
  TensorCase(const Params& params, const TensorCaseOptions& options);
  ~TensorCase();

  /// Allocates, fills and checks. Returns why the output is wrong, if it is.
  std::optional<std::string> prepare();
  /// After `prepare`: writes in0.npy, ..., out0.npy, ... into `folder`.
  void save_tensors(const std::filesystem::path& folder);
  /// After `prepare`, and before timing.
  FirstIteration first_iteration() const;
  /// After `prepare`.
  Runnable& runnable();
  /// After timing: why what the timed iterations left is wrong, if it is.
  std::optional<std::string> recheck();
  /// After timing: fills `work().profile` from a pass of its own.
  void profile(const TimingOptions& timing_options, const Team& team);

  Work work() const;
  std::vector<std::string> warnings() const;
  /// See Plan.
  int gpu_processes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tbench
