#include "backends/cpu/tiled/finish.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/simd/loops.hpp"

namespace tbench::cpu {
namespace {

void run_on_stretch(const simd::BlockKernel& program, float* y, const float* operand, int64_t count) {
  const auto run = [&](float* values, const float* others, int64_t length) {
    const void* inputs[] = {values, others};
    void* outputs[] = {values};
    program(inputs, outputs, length);
  };
  const int64_t rest = count % simd::kLoopMultiple;
  const int64_t whole = count - rest;
  if (whole > 0) run(y, operand, whole);
  if (rest == 0) return;
  alignas(64) float copies[2][simd::kLoopMultiple] = {};
  std::memcpy(copies[0], y + whole, rest * sizeof(float));
  if (operand != nullptr) std::memcpy(copies[1], operand + whole, rest * sizeof(float));
  run(copies[0], copies[1], simd::kLoopMultiple);
  std::memcpy(y + whole, copies[0], rest * sizeof(float));
}

}  // namespace

void Finish::run_program(float* y, int64_t y_stride, int64_t rows, int64_t columns) const {
  if (program == nullptr) return;
  if (y_stride == columns && (operand == nullptr || stride == columns))
    return run_on_stretch(*program, y, operand, rows * columns);
  for (int64_t row = 0; row < rows; ++row) run_on_stretch(*program, y + row * y_stride, from(row, 0).operand, columns);
}

}  // namespace tbench::cpu
