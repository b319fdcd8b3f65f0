#include "run/tensor/decoding.hpp"

#include <map>

#include "check/end_to_end.hpp"

namespace tbench {
namespace {

void run_up_to_last_token(const DecodingLoop& loop, Executable& executable) {
  const int64_t left = loop.last - static_cast<int64_t>(executable.output(loop.next_position)[0]);
  if (left > 0) executable.run(left);
}

}  // namespace

HostTensor last_logits(const Workload& workload, Executable& executable) {
  const TensorId logits = workload.graph.outputs[0];
  if (!workload.loop) return executable.output(logits);
  run_up_to_last_token(*workload.loop, executable);
  executable.run(1);
  HostTensor last = executable.output(logits);
  executable.run(1);
  return last;
}

std::optional<std::string> check_last_token(const Workload& workload, Executable& executable,
                                            const SourceValues& sources, const CheckOptions& options) {
  const Graph& graph = workload.graph;
  const TensorId ids = graph.sources()[0];
  executable.write(ids, sources(ids));  // `data` may have moved on
  run_up_to_last_token(*workload.loop, executable);
  const auto updates = std::span(graph.outputs).subspan(1);
  std::map<TensorId, HostTensor> state;
  for (const TensorId update : updates) state[graph.tensors[update].overwrites] = executable.output(update);
  executable.run(1);
  const HostTensor timed = executable.output(graph.outputs[0]);

  for (const TensorId update : updates) executable.write(update, state[graph.tensors[update].overwrites]);
  const SourceValues as_they_are = [&](TensorId source) {
    return state.contains(source) ? state[source] : sources(source);
  };
  if (const auto failure = check_executable(graph, executable, as_they_are, options).failure)
    return "at the last token, " + *failure;
  if (relative_distance(timed, executable.output(graph.outputs[0])) <= (graph.dtype == DType::f32 ? 1e-3 : 5e-2))
    return std::nullopt;
  return "the logits are right when the kernels run one by one, and differ when they run as they are timed";
}

}  // namespace tbench
