#include "backends/cpu/kernels/array.hpp"

#include <omp.h>

#include <array>
#include <vector>

#include "backends/cpu/kernels/row_math.hpp"

namespace tbench::cpu {

float* Array::buffer(int64_t count, int slot) {
  thread_local std::array<std::vector<float>, 4> buffers;  // they stop growing during the check or the warm-up
  if (std::ssize(buffers[slot]) < count) buffers[slot].resize(count);
  return buffers[slot].data();
}

const float* Array::widened(int64_t first, int64_t count, int slot) const {
  float* values = buffer(count, slot);
  row_math().widen(dtype, from(first).data, values, count);
  return values;
}

void Array::commit(int64_t first, int64_t count, const float* values) const {
  if (!is_stored_as_float(dtype)) return row_math().narrow(dtype, values, from(first).data, count);
  if (values != floats() + first) std::copy_n(values, count, floats() + first);
}

int team_size() { return omp_get_max_threads(); }

void share_out(int parts, int64_t count, const std::function<void(int, int64_t, int64_t)>& work) {
  if (parts == 1) return work(0, 0, count);
  // The whole team, even for fewer parts: a smaller one would make OpenMP end threads, which would lose their pinning.
#pragma omp parallel for schedule(static, 1)
  for (int part = 0; part < parts; ++part) work(part, count * part / parts, count * (part + 1) / parts);
}

}  // namespace tbench::cpu
