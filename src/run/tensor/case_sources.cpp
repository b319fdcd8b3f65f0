#include "run/tensor/case_sources.hpp"

namespace tbench {

CaseSources::CaseSources(const Workload& workload, const Params& params, int rank, int rank_count)
    : data_sets_(open_data_sets(workload, params)),
      seed_(params.integer("seed")),
      rank_(rank),
      rank_count_(rank_count) {}

HostTensor CaseSources::values(const Tensor& source, int64_t batch) const {
  if (const auto set = data_sets_.find(source.name); set != data_sets_.end())
    return set->second.batch(batch * rank_count_ + rank_);
  if (const auto computed = computed_.find(source.name); computed != computed_.end()) return computed->second;
  return seeded_values(source, source.role == Role::input ? rank_seed(seed_, rank_) : seed_);
}

SourceValues CaseSources::of(const Graph& graph) const {
  return [this, &graph](TensorId source) { return values(graph.tensors[source]); };
}

std::vector<TensorId> CaseSources::walking_inputs(const Graph& graph) const {
  std::vector<TensorId> inputs = graph.sources();
  std::erase_if(inputs, [&](TensorId input) {
    const auto set = data_sets_.find(graph.tensors[input].name);
    return set == data_sets_.end() || !set->second.walks();
  });
  return inputs;
}

}  // namespace tbench
