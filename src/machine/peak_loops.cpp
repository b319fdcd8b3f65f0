#include "machine/peak_loops.hpp"

#include "base/vectors.hpp"

namespace tbench {
namespace {

#if defined(__x86_64__)
#define TBENCH_VECTOR_REGISTER "+v"
/// Enough to keep two units with a latency of five busy, within 16 registers.
constexpr int kChains = 12;
#else
#define TBENCH_VECTOR_REGISTER "+w"
/// Enough for four units.
constexpr int kChains = 24;
#endif

/// The empty `asm` keeps the compiler from folding the work away.
template <size_t bytes>
struct Loops {
  typedef float Vector __attribute__((vector_size(bytes), may_alias));

  static double multiply_add(int64_t trips) {
    Vector sums[kChains] = {};
    const Vector half = Vector{} + 0.5F;
    for (int64_t trip = 0; trip < trips; ++trip) {
#pragma GCC unroll 24
      for (Vector& sum : sums) {
        sum = sum * half + half;
        asm volatile("" : TBENCH_VECTOR_REGISTER(sum));
      }
    }
    return 2.0 * kChains * bytes / sizeof(float) * static_cast<double>(trips);
  }

  static void multiply_add_loaded(int64_t trips) {
    // Zeros would draw less current than a real kernel's numbers do.
    alignas(64) static constexpr float kFactors[16] = {0.31F, 0.77F, -0.13F, 0.59F, 0.91F, -0.37F, 0.23F,  0.67F,
                                                       1.13F, -0.9F, 0.35F,  0.71F, 0.19F, 0.83F,  -0.47F, 0.29F};
    const auto* factors = reinterpret_cast<const volatile Vector*>(kFactors);
    Vector sums[kChains] = {};
    for (int64_t trip = 0; trip < trips; ++trip) {
#pragma GCC unroll 8
      for (int first = 0; first < kChains; first += 3) {
        Vector left = *factors;
        const Vector right = *factors;
#pragma GCC unroll 3
        for (int chain = first; chain < first + 3; ++chain) {
          sums[chain] += left * right;
          asm volatile("" : TBENCH_VECTOR_REGISTER(sums[chain]), TBENCH_VECTOR_REGISTER(left));
        }
      }
    }
  }

  static double read(std::span<std::byte> memory) {
    for (size_t block = 0; block < memory.size(); block += kLoopBlockBytes) {
#pragma GCC unroll 64
      for (size_t at = 0; at < kLoopBlockBytes; at += bytes) {
        [[maybe_unused]] const Vector value = *reinterpret_cast<const volatile Vector*>(&memory[block + at]);
      }
    }
    return static_cast<double>(memory.size());
  }

  static double copy(std::span<std::byte> memory) {
    const size_t half = memory.size() / 2;
#pragma GCC unroll 8
    for (size_t at = 0; at < half; at += bytes) {
      *reinterpret_cast<volatile Vector*>(&memory[half + at]) = *reinterpret_cast<const volatile Vector*>(&memory[at]);
    }
    return static_cast<double>(memory.size());
  }
};

}  // namespace

double multiply_add_loop(int64_t trips) {
  return with_widest_vectors([=](auto width) { return Loops<width>::multiply_add(trips); });
}

void loaded_multiply_add_loop(int64_t trips) {
  with_widest_vectors([=](auto width) { Loops<width>::multiply_add_loaded(trips); });
}

double read_loop(std::span<std::byte> memory) {
  return with_widest_vectors([=](auto width) { return Loops<width>::read(memory); });
}

double copy_loop(std::span<std::byte> memory) {
  return with_widest_vectors([=](auto width) { return Loops<width>::copy(memory); });
}

}  // namespace tbench
