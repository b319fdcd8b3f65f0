#pragma once

// The references of the ops in ../ops, a file for each family.

#include "graph/reference/reference.hpp"

namespace tbench::ops {

Evaluator convolution_reference(const ReferenceCall& call);
Evaluator convolution_data_reference(const ReferenceCall& call);
Evaluator convolution_weights_reference(const ReferenceCall& call);

Evaluator maxpool_reference(const ReferenceCall& call);
Evaluator maxpool_backward_reference(const ReferenceCall& call);
Evaluator avgpool_reference(const ReferenceCall& call);
Evaluator avgpool_backward_reference(const ReferenceCall& call);

Evaluator stored_batchnorm_reference(const ReferenceCall& call);
Evaluator norm_reference(const ReferenceCall& call);
Evaluator norm_backward_reference(const ReferenceCall& call);

Evaluator softmax_reference(const ReferenceCall& call);
Evaluator softmax_backward_reference(const ReferenceCall& call);
Evaluator loss_reference(const ReferenceCall& call);
Evaluator loss_backward_reference(const ReferenceCall& call);

Evaluator attention_reference(const ReferenceCall& call);
Evaluator attention_backward_reference(const ReferenceCall& call);

Evaluator embedding_reference(const ReferenceCall& call);
Evaluator embedding_backward_reference(const ReferenceCall& call);
Evaluator rope_reference(const ReferenceCall& call);

Evaluator quantise_reference(const ReferenceCall& call);
Evaluator packed_linear_reference(const ReferenceCall& call);
Evaluator packed_embedding_reference(const ReferenceCall& call);
Evaluator eight_bit_product_reference(const ReferenceCall& call);
Evaluator cache_write_reference(const ReferenceCall& call);

Evaluator sum_reference(const ReferenceCall& call);
Evaluator amax_reference(const ReferenceCall& call);

/// The first input, read from `first` on with `strides` along the output's axes.
Evaluator strided_reference(const ReferenceCall& call, const Shape& strides, int64_t first = 0);
Evaluator broadcast_reference(const ReferenceCall& call);
Evaluator concat_reference(const ReferenceCall& call);
Evaluator resampling_reference(const ReferenceCall& call);

Evaluator program_reference(const ReferenceCall& call);

}  // namespace tbench::ops
