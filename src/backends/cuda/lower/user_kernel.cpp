// A whole case as one call of a user's library.
#include <utility>

#include "backends/cuda/lower/rules.hpp"
#include "backends/user/kernel_call.hpp"

namespace tbench::cuda {
namespace {

class UserKernel : public Call {
 public:
  explicit UserKernel(Lowering& lowering) : kernel(lowering.graph, lowering.options) {
    for (const TensorId argument : kernel.arguments()) buffers.push_back(lowering.view(argument).buffer);
  }

  std::string name() const override { return kernel.library().label; }
  void enqueue(const Context& /*context*/) override { kernel(); }
  bool can_be_captured() const override { return false; }

  void prepare(const Context& context) override {
    if (!std::exchange(bound_, true)) {
      std::vector<void*> addresses;
      addresses.reserve(buffers.size());
      for (const BufferId buffer : buffers) addresses.push_back(context.buffers[buffer]);
      int index = 0;
      check(cudaGetDevice(&index), "cudaGetDevice");
      kernel.bind(addresses, {kDLCUDA, index}, context.stream);
    }
    kernel.prepare();
  }

  user::KernelCall kernel;

 private:
  bool bound_ = false;
};

}  // namespace

void lower_user_kernel(Lowering& lowering) {
  auto call = std::make_unique<UserKernel>(lowering);
  lowering.lowered.library_hash = call->kernel.library().hash;
  const Step step = call->kernel.step();
  std::vector<std::unique_ptr<Call>> calls;
  calls.push_back(std::move(call));
  lowering.add_stage(step, {lowering.graph.sources(), lowering.graph.outputs}, std::move(calls));
}

}  // namespace tbench::cuda
