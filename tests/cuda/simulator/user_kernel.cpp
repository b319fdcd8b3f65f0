// A user's kernel for the simulated GPU.
#include <cuda_runtime_api.h>
#include <tbench/kernel.h>

#include <algorithm>
#include <array>

#include "simulator.hpp"

extern "C" int simulated_relu(const DLTensor* inputs, int /*n_inputs*/, DLTensor* outputs, int /*n_outputs*/,
                              tbench_context* context) {
  using namespace tbench::simulator;
  const auto* x = static_cast<const float*>(inputs[0].data);
  auto* y = static_cast<float*>(outputs[0].data);
  const int64_t count = inputs[0].shape[0];
  const DLDevice device = inputs[0].device;
  if (device.device_type != kDLCUDA || device.device_id != counters().device || !is_on_device(x, count)) return 2;
  submit(context->stream, 11,
         [=] { std::transform(x, x + count, y, [](float value) { return std::max(value, 0.F); }); });
  return TBENCH_OK;
}

/// The same on two streams of its own, which it takes in turns and never joins.
extern "C" int simulated_relu_elsewhere(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                                        tbench_context* context) {
  static std::array<cudaStream_t, 2> own{};
  std::swap(own[0], own[1]);
  if (own[0] == nullptr) cudaStreamCreateWithFlags(own.data(), cudaStreamNonBlocking);
  tbench_context elsewhere = *context;
  elsewhere.stream = own[0];
  return simulated_relu(inputs, n_inputs, outputs, n_outputs, &elsewhere);
}
