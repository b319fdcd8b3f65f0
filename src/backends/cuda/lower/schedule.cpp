#include "backends/cuda/lower/schedule.hpp"

#include <algorithm>

#include "backends/cuda/lower/rules.hpp"
#include "backends/user/user_backend.hpp"

namespace tbench::cuda {
namespace {

class Feed : public Call {
 public:
  Feed(const PinnedMemory& from, const View& to, int64_t bytes) : from_(from), bytes_(bytes) { buffers = {to.buffer}; }

  std::string name() const override { return "cuda:copy from pinned memory"; }

  void enqueue(const Context& context) override {
    check(cudaMemcpyAsync(context.buffers[buffers[0]], from_.get(), bytes_, cudaMemcpyHostToDevice, context.stream),
          "cudaMemcpyAsync");
  }

 private:
  const PinnedMemory& from_;
  int64_t bytes_;
};

void add_feeds(const Graph& graph, Schedule& schedule) {
  auto place = std::ranges::find_if(schedule.stages, [](const Stage& stage) { return stage.step.timed; });
  for (const TensorId id : graph.sources()) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.role != Role::input) continue;
    place = schedule.stages.insert(place, {.step = {.label = "copy " + tensor.name}});
    place++->calls.push_back(std::make_unique<Feed>(schedule.feeds[id], schedule.views[id], tensor.bytes()));
  }
}

}  // namespace

Schedule schedule_graph(const Graph& graph, const CompileOptions& options, Device& device) {
  Lowering lowering(graph, options, device);
  if (user::names_a_kernel(options.impl)) {
    lower_user_kernel(lowering);
  } else {
    lower_groups(lowering);
  }
  if (options.copy_inputs) add_feeds(graph, lowering.schedule);
  return std::move(lowering.schedule);
}

ArenaLayout lay_out_buffers(const Graph& graph, const Schedule& schedule) {
  const int end = schedule.stages.size();
  std::vector<Lifetime> lives(schedule.buffer_bytes.size(), {0, end, -1});
  const auto need = [&](BufferId buffer, int stage) {
    lives[buffer] = {schedule.buffer_bytes[buffer], std::min(lives[buffer].first, stage),
                     std::max(lives[buffer].last, stage)};
  };
  int first_timed = 0;
  for (int index = 0; index < end; ++index) {
    const Stage& stage = schedule.stages[index];
    if (!stage.step.timed) first_timed = index + 1;
    for (const auto& call : stage.calls) {
      for (const BufferId buffer : call->buffers) need(buffer, index);
    }
    // A check reads all of these, even one that the kernel works out again instead.
    for (const TensorId input : stage.border.inputs) need(schedule.views[input].buffer, index);
  }
  for (Lifetime& life : lives) {
    if (life.first < first_timed && life.last >= first_timed) life.last = end;  // every iteration reads it
  }
  const auto keep = [&](const View& view) {
    need(view.buffer, 0);
    need(view.buffer, end);
  };
  for (const TensorId source : graph.sources()) keep(schedule.views[source]);
  for (const TensorId output : graph.outputs) keep(schedule.views[output]);
  for (const Constant& constant : schedule.constants) keep(constant.view);
  return lay_out_arena(lives, kAlignment);
}

}  // namespace tbench::cuda
