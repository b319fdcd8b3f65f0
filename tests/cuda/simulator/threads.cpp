// A block's threads, as coroutines.
#include "threads.hpp"

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>

#include "base/dtype.hpp"

// What `device_code.hpp` declares.
extern "C" {
unsigned threadIdx, blockIdx;
}

namespace tbench::simulator {
namespace {

constexpr unsigned kMostThreads = 256;
constexpr size_t kStackBytes = 64 << 10;

struct Thread {
  ucontext_t context;
  std::unique_ptr<char[]> stack;
  bool finished;
  unsigned shuffles;
  /// Two, since a thread may offer its next value before its neighbour has taken the last.
  std::array<float, 2> offered;
};

std::array<Thread, kMostThreads> all_threads;
ucontext_t scheduler;
const std::function<void()>* current_kernel;

void yield() { swapcontext(&all_threads[threadIdx].context, &scheduler); }

void serve() {
  for (;;) {
    (*current_kernel)();
    all_threads[threadIdx].finished = true;
    yield();
  }
}

void start(Thread& thread) {
  thread.finished = false;
  thread.shuffles = 0;
  if (thread.stack) return;
  thread.stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = thread.stack.get(), .ss_size = kStackBytes};
  makecontext(&thread.context, serve, 0);
}

void run_block(unsigned threads) {
  for (unsigned index = 0; index < threads; ++index) start(all_threads.at(index));
  for (unsigned finished = 0; finished < threads;) {
    if (finished > 0) throw std::logic_error("only some threads of a block reached a barrier");
    for (threadIdx = 0; threadIdx < threads; ++threadIdx) {
      swapcontext(&scheduler, &all_threads[threadIdx].context);
      finished += all_threads[threadIdx].finished;
    }
  }
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, bool cooperates, const std::function<void()>& kernel) {
  current_kernel = &kernel;
  for (blockIdx = 0; blockIdx < blocks; ++blockIdx) {
    if (cooperates) {
      run_block(threads);
    } else {
      for (threadIdx = 0; threadIdx < threads; ++threadIdx) kernel();
    }
  }
}

extern "C" void __syncthreads() { yield(); }

extern "C" float __shfl_xor_sync(unsigned /*mask*/, float value, int distance) {
  if (distance >= 32) throw std::logic_error("a shuffle across warps");
  const unsigned slot = all_threads[threadIdx].shuffles++ % 2;
  all_threads[threadIdx].offered[slot] = value;
  yield();
  return all_threads[threadIdx ^ distance].offered[slot];
}

extern "C" float host_f16_to_float(uint16_t bits) { return traits_of(DType::f16).load(&bits); }

extern "C" uint16_t host_float_to_f16(float value) {
  uint16_t bits = 0;
  traits_of(DType::f16).store(value, &bits);
  return bits;
}

}  // namespace tbench::simulator
