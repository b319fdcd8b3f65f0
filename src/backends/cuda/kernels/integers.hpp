#pragma once

#include "backends/cuda/kernels/kernel.hpp"
#include "graph/program.hpp"

namespace tbench::cuda {

/// A program `on_integers` with one output. Other generated kernels compute in f32, which would round.
Kernel generate_integer_kernel(const std::string& label, const Program& program, std::vector<View> inputs,
                               const View& output);

}  // namespace tbench::cuda
