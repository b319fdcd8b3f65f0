#pragma once

#include <functional>

namespace tbench::simulator {

/// Runs `kernel` once for each thread of each block. With `cooperates`, the threads of a block take turns at each
/// barrier and shuffle, and must all reach it.
void run_grid(unsigned blocks, unsigned threads, bool cooperates, const std::function<void()>& kernel);

}  // namespace tbench::simulator
