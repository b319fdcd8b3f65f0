#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "workloads/data_set.hpp"

namespace tbench {

/// The seed of one rank's inputs. Weights are the same on all ranks.
inline uint64_t rank_seed(uint64_t seed, int rank) { return seed + rank; }

/// Where a case's sources get their values: a file, the nodes before a `part`, or the seed. Only the second are kept;
/// the others are made again on each call, so that a model's weights are never in memory twice.
class CaseSources {
 public:
  CaseSources(const Workload& workload, const Params& params, int rank, int rank_count);

  /// The values for iteration `batch`.
  HostTensor values(const Tensor& source, int64_t batch = 0) const;
  /// Binds `graph`, which must outlive the result.
  SourceValues of(const Graph& graph) const;

  /// The inputs whose file has more than one batch.
  std::vector<TensorId> walking_inputs(const Graph& graph) const;

  void set_computed(const std::string& name, HostTensor values) { computed_[name] = std::move(values); }

 private:
  std::map<std::string, DataSet> data_sets_;
  std::map<std::string, HostTensor> computed_;
  uint64_t seed_;
  int rank_;
  int rank_count_;
};

}  // namespace tbench
