/* A plain matmul that computes EXTRA_PERCENT of its rows twice: the same code and the same result, in more time. */

#include <tbench/kernel.h>

static void multiply_row(const float* restrict a, const float* restrict b, float* restrict c, int64_t k, int64_t n) {
  for (int64_t j = 0; j < n; ++j) c[j] = 0;
  for (int64_t p = 0; p < k; ++p) {
    for (int64_t j = 0; j < n; ++j) c[j] += a[p] * b[p * n + j];
  }
}

TBENCH_EXPORT int matmul(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                         tbench_context* context) {
  (void)context;
  if (n_inputs != 2 || n_outputs != 1 || !tbench_is_cpu_f32(outputs) || outputs->ndim != 2) return TBENCH_UNSUPPORTED;
  const int64_t m = inputs[0].shape[0];
  const int64_t k = inputs[0].shape[1];
  const int64_t n = inputs[1].shape[1];
  /* Read at run time, so that both builds have the same instructions at the same addresses. */
  static volatile int percent = 100 + EXTRA_PERCENT;
  const int64_t rows = m * percent / 100;
  for (int64_t step = 0; step < rows; ++step) {
    const int64_t row = step % m;
    multiply_row((const float*)inputs[0].data + row * k, inputs[1].data, (float*)outputs->data + row * n, k, n);
  }
  return TBENCH_OK;
}
