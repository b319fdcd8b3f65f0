/* The smallest whole kernel. race.yaml says how to build and run it. */
#include <tbench/kernel.h>

TBENCH_EXPORT int my_relu(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                          tbench_context* context) {
  if (n_inputs != 1 || n_outputs != 1 || !tbench_is_cpu_f32(&inputs[0]) || context->threads != 1) {
    return TBENCH_UNSUPPORTED;
  }
  /* Both tensors have the same strides, so the order in memory does not matter. */
  const float* x = (const float*)inputs[0].data;
  float* y = (float*)outputs[0].data;
  const int64_t count = tbench_elements(&inputs[0]);
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  return TBENCH_OK;
}
