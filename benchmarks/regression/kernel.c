/* Kernels that the environment makes slower, with the same code at the same addresses and the same result. */

#include <stdlib.h>
#include <tbench/kernel.h>

static int64_t setting(const char* name) {
  const char* value = getenv(name);
  return value ? strtoll(value, NULL, 10) : 0;
}

static void multiply_row(const float* restrict a, const float* restrict b, float* restrict c, int64_t k, int64_t n) {
  for (int64_t j = 0; j < n; ++j) c[j] = 0;
  for (int64_t p = 0; p < k; ++p) {
    for (int64_t j = 0; j < n; ++j) c[j] += a[p] * b[p * n + j];
  }
}

/* Computes $EXTRA_PERCENT of its rows twice. */
TBENCH_EXPORT int matmul(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                         tbench_context* context) {
  (void)context;
  if (n_inputs != 2 || n_outputs != 1 || !tbench_is_cpu_f32(outputs) || outputs->ndim != 2) return TBENCH_UNSUPPORTED;
  const int64_t m = inputs[0].shape[0];
  const int64_t k = inputs[0].shape[1];
  const int64_t n = inputs[1].shape[1];
  const int64_t rows = m * (100 + setting("EXTRA_PERCENT")) / 100;
  for (int64_t step = 0; step < rows; ++step) {
    const int64_t row = step % m;
    multiply_row((const float*)inputs[0].data + row * k, inputs[1].data, (float*)outputs->data + row * n, k, n);
  }
  return TBENCH_OK;
}

static void rectify(const float* restrict x, float* restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] > 0 ? x[i] : 0;
}

/* Computes $EXTRA_PERCENT of its elements twice, and then writes over $SCRATCH_MB of other memory, which evicts them.
 */
TBENCH_EXPORT int relu(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                       tbench_context* context) {
  (void)context;
  if (n_inputs != 1 || n_outputs != 1 || !tbench_is_cpu_f32(outputs)) return TBENCH_UNSUPPORTED;
  static volatile char scratch[64 << 20];
  const int64_t count = tbench_elements(inputs), scratch_bytes = setting("SCRATCH_MB") << 20;
  if (scratch_bytes > (int64_t)sizeof scratch) return TBENCH_UNSUPPORTED;
  rectify(inputs->data, outputs->data, count);
  rectify(inputs->data, outputs->data, count * setting("EXTRA_PERCENT") / 100);
  for (int64_t at = 0; at < scratch_bytes; at += 64) scratch[at] = 1;
  return TBENCH_OK;
}
