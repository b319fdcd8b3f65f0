#include "backends/cuda/lower/schedule.hpp"

#include <algorithm>

#include "backends/cuda/lower/overlap.hpp"
#include "backends/cuda/lower/rules.hpp"
#include "backends/user/user_backend.hpp"

namespace tbench::cuda {
namespace {

class Feed : public Call {
 public:
  Feed(std::shared_ptr<PinnedMemory> from, const View& to, int64_t bytes) : from_(std::move(from)), bytes_(bytes) {
    buffers = {to.buffer};
  }

  std::string name() const override { return "cuda:copy from pinned memory"; }

  void enqueue(const Context& context) override {
    check(cudaMemcpyAsync(context.buffers[buffers[0]], from_->get(), bytes_, cudaMemcpyHostToDevice, context.stream),
          "cudaMemcpyAsync");
  }

 private:
  std::shared_ptr<PinnedMemory> from_;
  int64_t bytes_;
};

}  // namespace

LoweredGraph lower_graph(const Graph& graph, const CompileOptions& options, Device& device) {
  Lowering lowering(graph, options, device);
  if (user::names_a_kernel(options.impl)) {
    lower_user_kernel(lowering);
  } else {
    lower_groups(lowering);
  }
  LoweredGraph& lowered = lowering.lowered;
  if (options.copy_inputs) {
    lowered.schedule.add_feeds(graph, "", [&](TensorId input, const View& view) {
      return std::make_unique<Feed>(lowered.feeds[view.buffer] = std::make_shared<PinnedMemory>(), view,
                                    graph.tensors[input].bytes());
    });
  }
  lowered.overlaps = overlap_sums(graph, lowered.schedule);
  return std::move(lowered);
}

}  // namespace tbench::cuda
