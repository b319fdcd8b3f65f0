#pragma once

#include "workloads/language/checkpoint.hpp"
#include "workloads/language/config.hpp"
#include "workloads/workload.hpp"

namespace tbench::language {

/// Which of the sequences' tokens a graph works on.
struct Stint {
  enum class Kind {
    context,  ///< fills the caches for one of the other two, and has them as its only outputs
    prefill,  ///< all of its tokens in each iteration
    decode,   ///< one token in each iteration, and after the last the first again
  };

  Kind kind;
  int64_t batch, first, tokens;
  int64_t length;  ///< of the sequences and the caches
};

struct Storage {
  WeightFormat weights;
  DType cache;
};

/// Adds the nodes and outputs to an empty graph that has its dtype. The first source is the token ids, and the first
/// output the logits. Under `decode` the last output is the next position.
void build_decoder(Graph& graph, const Config& config, Checkpoint& checkpoint, const Storage& storage,
                   const Stint& stint);

}  // namespace tbench::language
