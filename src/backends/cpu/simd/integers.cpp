// Programs on integers, a block at a time and in 64 bits. The loops are plain enough for the compiler to vectorise.
#include <algorithm>
#include <array>

#include "backends/cpu/simd/elementwise.hpp"
#include "base/error.hpp"
#include "base/vectors.hpp"

namespace tbench::simd {
namespace {

constexpr int64_t kIntegerBlock = 256;
using Integers = std::array<int64_t, kIntegerBlock>;

/// Calls `work` with a value of the type that holds `dtype`.
void with_integer_of(DType dtype, const auto& work) {
  switch (dtype) {
    case DType::i8:
      return work(int8_t{});
    case DType::i16:
      return work(int16_t{});
    case DType::u16:
      return work(uint16_t{});
    case DType::u32:
      return work(uint32_t{});
    case DType::i32:
      return work(int32_t{});
    case DType::i64:
      return work(int64_t{});
    case DType::u8:
    case DType::boolean:
      return work(uint8_t{});
    case DType::f32:
    case DType::tf32:
    case DType::bf16:
    case DType::f16:
    case DType::f8:
      break;
  }
  throw Error("{} is no integer type", name_of(dtype));
}

/// Unsigned, so that an overflow wraps.
void apply_to_block(Function function, const Integers& a, const Integers& b, const Integers& c, Integers& y) {
  const auto each = [&](auto formula) {
    for (int64_t i = 0; i < kIntegerBlock; ++i) y[i] = static_cast<int64_t>(formula(a[i], b[i], c[i]));
  };
  using enum Function;
  // clang-format off
  switch (function) {
    case copy: return each([](int64_t x, int64_t, int64_t) { return x; });
    case neg: return each([](uint64_t x, int64_t, int64_t) { return -x; });
    case abs: return each([](int64_t x, int64_t, int64_t) { return x < 0 ? -static_cast<uint64_t>(x) : x; });
    case relu: return each([](int64_t x, int64_t, int64_t) { return x < 0 ? 0 : x; });
    case add: return each([](uint64_t x, uint64_t z, int64_t) { return x + z; });
    case sub: return each([](uint64_t x, uint64_t z, int64_t) { return x - z; });
    case mul: return each([](uint64_t x, uint64_t z, int64_t) { return x * z; });
    case quotient: return each([](int64_t x, int64_t z, int64_t) { return z == 0 || z == -1 ? static_cast<uint64_t>(x) * z : x / z; });
    case minimum: return each([](int64_t x, int64_t z, int64_t) { return x < z ? x : z; });
    case maximum: return each([](int64_t x, int64_t z, int64_t) { return x > z ? x : z; });
    case gt: return each([](int64_t x, int64_t z, int64_t) { return x > z; });
    case eq: return each([](int64_t x, int64_t z, int64_t) { return x == z; });
    case where: return each([](int64_t test, int64_t x, int64_t z) { return test != 0 ? x : z; });
    case clamp: return each([](int64_t x, int64_t low, int64_t high) { return std::min(std::max(x, low), high); });
    default: throw Error("{} has no form for integers", info_of(function).name);
  }
  // clang-format on
}

class IntegerRunner {
 public:
  explicit IntegerRunner(ElementwiseTask task) : task_(std::move(task)) {}

  void run(const void* const* inputs, void* const* outputs) const {
    const Program& program = task_.program;
#pragma omp parallel if (task_.elements >= kElementsForTeam)
    {
      // The inputs, and then for each instruction its result and its three constants.
      thread_local std::vector<Integers> blocks;
      blocks.resize(std::max(blocks.size(), program.inputs + 4 * program.instructions.size()));
      for (size_t index = 0; index < program.instructions.size(); ++index) {
        for (int side = 0; side < info_of(program.instructions[index].function).arity; ++side) {
          const Argument& argument = *program.instructions[index].arguments()[side];
          int64_t whole = 0;
          traits_of(DType::i64).store(argument.constant, &whole);
          if (argument.kind == Argument::Kind::constant) blocks[place_of(index, side)].fill(whole);
        }
      }
#pragma omp for schedule(static)
      for (int64_t first = 0; first < task_.elements; first += kIntegerBlock)
        with_widest_vectors([&, room = blocks.data()](auto) { run_block(inputs, outputs, first, room); });
    }
  }

 private:
  size_t place_of_result(size_t instruction) const { return task_.program.inputs + 4 * instruction; }

  size_t place_of(size_t instruction, int side) const {
    const Argument& argument = *task_.program.instructions[instruction].arguments()[side];
    if (argument.kind == Argument::Kind::constant) return place_of_result(instruction) + 1 + side;
    return argument.kind == Argument::Kind::input ? argument.index : place_of_result(argument.index);
  }

  void run_block(const void* const* inputs, void* const* outputs, int64_t first, Integers* blocks) const {
    const Program& program = task_.program;
    const int64_t count = std::min(kIntegerBlock, task_.elements - first);
    for (int input = 0; input < program.inputs; ++input) {
      with_integer_of(task_.input_dtypes[input], [&]<class T>(T) {
        std::copy_n(static_cast<const T*>(inputs[input]) + first, count, blocks[input].data());
      });
    }
    for (size_t index = 0; index < program.instructions.size(); ++index) {
      apply_to_block(program.instructions[index].function, blocks[place_of(index, 0)], blocks[place_of(index, 1)],
                     blocks[place_of(index, 2)], blocks[place_of_result(index)]);
    }
    for (size_t output = 0; output < program.outputs.size(); ++output) {
      const int64_t* results = blocks[place_of_result(program.outputs[output])].data();
      with_integer_of(task_.output_dtypes[output],
                      [&]<class T>(T) { std::copy_n(results, count, static_cast<T*>(outputs[output]) + first); });
    }
  }

  ElementwiseTask task_;
};

}  // namespace

ElementwiseKernel integer_kernel(const ElementwiseTask& task) {
  return {std::bind_front(&IntegerRunner::run, IntegerRunner(task)), "integer loops"};
}

}  // namespace tbench::simd
