#include <omp.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <random>

#include "backends/cpu/simd/schedule.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "base/error.hpp"
#include "simd/worst_error.hpp"

using namespace tbench;
using namespace tbench::test;
using simd::ElementwiseTask;

namespace {

using Values = std::vector<float>;

Argument in(int index) { return Argument::input(index); }
Argument at(int index) { return Argument::result(index); }
Argument number(double value) { return Argument::number(value); }

ElementwiseTask f32_task(const Program& program, int64_t elements = 64) {
  return {program, std::vector(program.inputs, DType::f32), std::vector(program.outputs.size(), DType::f32), elements};
}

/// Weight, gradient and momentum; to weight and momentum.
Program sgd() {
  return {3,
          {{Function::mul, in(2), number(0.5)},
           {Function::add, at(0), in(1)},
           {Function::mul, number(0.25), at(1)},
           {Function::sub, in(0), at(2)}},
          {3, 1}};
}

std::vector<Values> interpret(const ElementwiseTask& task, const std::vector<Values>& inputs) {
  std::vector<Values> outputs(task.output_dtypes.size());
  for (int64_t i = 0; i < task.elements; ++i) {
    std::vector<double> results;
    const auto value = [&](const Argument& argument) -> double {
      if (argument.kind == Argument::Kind::constant) return argument.constant;
      return argument.kind == Argument::Kind::input ? inputs[argument.index][i] : results[argument.index];
    };
    for (const auto& [function, a, b, c] : task.program.instructions) {
      results.push_back(info_of(function).reference(value(a), value(b), value(c)));
    }
    for (size_t k = 0; k < outputs.size(); ++k) {
      outputs[k].push_back(round_to(task.output_dtypes[k], results[task.program.outputs[k]]));
    }
  }
  return outputs;
}

/// With `in_place`, each output lies in the input of its own index, if that has its dtype.
std::vector<Values> execute(Supplier supplier, const ElementwiseTask& task, const std::vector<Values>& inputs,
                            bool in_place = false) {
  constexpr char kUntouched = 0x55;
  constexpr size_t kMargin = 300;
  std::vector<std::string> memory;
  std::vector<void*> addresses;
  memory.reserve(inputs.size() + task.output_dtypes.size());
  const auto allocate = [&](DType dtype) {
    return memory.emplace_back(task.elements * size_of(dtype) + kMargin, kUntouched).data();
  };
  for (size_t k = 0; k < inputs.size(); ++k) {
    traits_of(task.input_dtypes[k]).from_floats(inputs[k], addresses.emplace_back(allocate(task.input_dtypes[k])));
  }
  for (size_t k = 0; k < task.output_dtypes.size(); ++k) {
    const bool shares = in_place && k < inputs.size() && task.input_dtypes[k] == task.output_dtypes[k];
    addresses.push_back(shares ? addresses[k] : allocate(task.output_dtypes[k]));
  }
  supplier(task).run(addresses.data(), &addresses[inputs.size()]);

  for (const std::string& bytes : memory) REQUIRE(bytes.ends_with(std::string(kMargin, kUntouched)));
  std::vector<Values> outputs(task.output_dtypes.size(), Values(task.elements));
  for (size_t k = 0; k < outputs.size(); ++k)
    traits_of(task.output_dtypes[k]).to_floats(addresses[inputs.size() + k], outputs[k]);
  return outputs;
}

bool identical(const std::vector<Values>& found, const std::vector<Values>& wanted) {
  return std::ranges::equal(found, wanted, [](const Values& a, const Values& b) {
    return std::ranges::equal(a, b, [](float x, float y) { return ulp_distance(x, y) == 0; });
  });
}

/// Small enough that a few sums and products of them are exact, however they are folded.
std::vector<Values> small_integers(const ElementwiseTask& task, std::mt19937& random) {
  std::vector<Values> inputs(task.program.inputs, Values(task.elements));
  for (Values& input : inputs) std::ranges::generate(input, [&] { return static_cast<int>(random() % 5) - 2; });
  return inputs;
}

ElementwiseTask random_task(std::mt19937& random) {
  const auto pick = [&]<class T>(std::initializer_list<T> choices) {
    return std::data(choices)[random() % choices.size()];
  };
  ElementwiseTask task{.program = {.inputs = pick({1, 2, 3})}, .elements = pick({1, 63, 64, 300, 641})};
  const int length = pick({1, 2, 3, 4, 7});
  for (int i = 0; i < length; ++i) {
    const Argument leaf = pick({in(0), in(task.program.inputs - 1), number(pick({-1.0, 0.0, 0.5, 1.0, 2.0}))});
    const Argument earlier = i == 0 ? in(random() % task.program.inputs) : pick({at(i - 1), at(random() % i)});
    using enum Function;
    const Function function = pick({add, add, sub, sub, mul, mul, neg, copy, relu, maximum, gate});
    const Argument other = function == mul || i == 0 ? leaf : pick({leaf, at(random() % i)});
    const bool swapped = random() % 2 == 0;
    task.program.instructions.push_back(info_of(function).arity == 1 ? Instruction{function, earlier}
                                        : swapped                    ? Instruction{function, other, earlier}
                                                                     : Instruction{function, earlier, other});
  }
  task.program.outputs = {length - 1};
  while (random() % 3 == 0) task.program.outputs.insert(task.program.outputs.begin(), random() % length);
  const auto dtype = [&] { return pick({DType::f32, DType::f32, DType::f32, DType::bf16, DType::f16}); };
  std::generate_n(std::back_inserter(task.input_dtypes), task.program.inputs, dtype);
  std::generate_n(std::back_inserter(task.output_dtypes), task.program.outputs.size(), dtype);
  return task;
}

}  // namespace

TEST_CASE("random programs give the interpreter's bits, in place or not") {
  std::mt19937 random(1);  // a failure must repeat
  for (int trial = 0; trial < 600; ++trial) {
    const ElementwiseTask task = random_task(random);
    const auto inputs = small_integers(task, random);
    const auto wanted = interpret(task, inputs);
    CAPTURE(trial);
    CHECK(identical(execute(simd::libm_kernel, task, inputs, trial % 2 == 0), wanted));
    for (const std::string& isa : instruction_sets()) {
      simd::limit_isa(isa);
      CHECK(identical(execute(simd::vector_kernel, task, inputs, trial % 2 == 0), wanted));
    }
  }
}

TEST_CASE("any number of threads updates every element once") {
  omp_set_num_threads(GENERATE(1, 2, 3));
  std::mt19937 random(2);
  const ElementwiseTask task = f32_task(sgd(), GENERATE(16384, 50'021));
  const auto inputs = small_integers(task, random);
  CHECK(identical(execute(simd::vector_kernel, task, inputs, true), interpret(task, inputs)));
}

TEST_CASE("half types are widened exactly and narrowed to the nearest even") {
  const DType half = GENERATE(DType::bf16, DType::f16);
  const Program cast{1, {{Function::copy, in(0)}}, {0}};
  // Every value of either type, every tie between two, and the floats just above those.
  Values values = bit_patterns(0, 1 << 12, 1 << 20);
  std::ranges::copy(bit_patterns(1, 1 << 15, 1 << 17), std::back_inserter(values));
  Values rounded = values;
  for (float& value : rounded) value = round_to(half, value);
  for (const std::string& isa : instruction_sets()) {
    simd::limit_isa(isa);
    CAPTURE(isa, name_of(half));
    CHECK(
        identical(execute(simd::vector_kernel, {cast, {DType::f32}, {half}, std::ssize(values)}, {values}), {rounded}));
    CHECK(identical(execute(simd::vector_kernel, {cast, {half}, {DType::f32}, std::ssize(values)}, {rounded}),
                    {rounded}));
  }
}

TEST_CASE("scalings, offsets and products need no loop of their own") {
  const Program scaled{
      1, {{Function::tanh, in(0)}, {Function::mul, number(3), at(0)}, {Function::add, at(1), number(1)}}, {2}};
  const simd::Schedule schedule = simd::schedule_of(f32_task(scaled));
  CHECK(schedule.stages.size() == 1);
  CHECK(schedule.scratch.empty());
  CHECK(simd::schedule_of(f32_task(sgd())).stages.size() == 3);
}

TEST_CASE("folding does not regroup constants") {
  const auto task =
      f32_task({1, {{Function::mul, in(0), number(0x1p100)}, {Function::mul, at(0), number(0x1p100)}}, {1}}, 1);
  CHECK(execute(simd::vector_kernel, task, {{0x1p-120F}})[0][0] == 0x1p80F);
}

TEST_CASE("a long chain needs one block of scratch") {
  Program chain{1, {{Function::sin, in(0)}}, {999}};
  for (int i = 0; i < 999; ++i) chain.instructions.push_back({Function::sin, at(i)});
  CHECK(simd::schedule_of(f32_task(chain)).scratch.size() == 1);
}

#ifdef __x86_64__
TEST_CASE("a limit on the instruction set holds until it is lifted") {
  simd::limit_isa("");
  const std::string best = simd::current_isa();
  for (const char* limit : {"sse41", "avx"}) {
    simd::limit_isa(limit);
    CHECK(simd::vector_kernel(f32_task(sgd())).name == "simd:sse2");
    CHECK(simd::current_isa() == "sse2");
  }
  simd::limit_isa("avx2_vnni");
  CHECK(simd::current_isa() == (best == "sse2" ? best : "avx2"));
  simd::limit_isa("");
  CHECK(simd::current_isa() == best);
}
#endif
