// Streams, events and graphs. Each stream has a clock of its own, and work runs as late as its order allows: so a
// missing wait shows as stale values, and a missing overlap as time.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "simulator.hpp"

namespace {

/// A place in a stream.
struct Mark {
  CUstream_st* stream = nullptr;
  bool is_reached = false;
  double time = 0;
};
using Marks = std::vector<std::shared_ptr<Mark>>;

/// Any part may be missing.
struct Task {
  Marks waits;
  double arrival = 0;  ///< when the host queued it
  double microseconds = 0;
  std::function<void()> work;
  std::shared_ptr<Mark> mark;
};

}  // namespace

// NOLINTBEGIN(bugprone-forward-declaration-namespace)
struct CUstream_st {
  std::deque<Task> tasks;
  double clock = 0;
  bool is_captured = false;
  bool has_unjoined_work = false;  ///< in a capture
};
struct CUevent_st {
  Marks marks;
  CUstream_st* captured_on = nullptr;
};
/// What was called during the capture, to be called again on the same streams.
struct CUgraph_st {
  std::vector<std::function<void()>> calls;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(bugprone-forward-declaration-namespace)

namespace tbench::simulator {
namespace {

std::list<CUstream_st> streams;  ///< never freed, since marks point to them
Marks awaited_by_all;
CUgraph_st* capturing = nullptr;
CUstream_st* running = nullptr;
double host_now = 0;

void reach(const Mark& mark) {
  while (!mark.is_reached) {
    CUstream_st& stream = *mark.stream;
    const Task task = std::move(stream.tasks.front());
    stream.tasks.pop_front();
    for (const auto& wait : task.waits) {
      reach(*wait);
      stream.clock = std::max(stream.clock, wait->time);
    }
    stream.clock = std::max(stream.clock, task.arrival) + task.microseconds;
    running = &stream;
    if (task.work) task.work();
    if (task.mark) *task.mark = {&stream, true, stream.clock};
  }
}

void queue(CUstream_st* stream, Task task) {
  task.arrival = host_now;
  task.waits.insert(task.waits.end(), awaited_by_all.begin(), awaited_by_all.end());
  stream->tasks.push_back(std::move(task));
}

std::shared_ptr<Mark> mark_end_of(CUstream_st* stream) {
  auto mark = std::make_shared<Mark>(stream);
  queue(stream, {.mark = mark});
  return mark;
}

cudaError_t wait_on_host(const Marks& marks) {
  if (capturing != nullptr) return cudaErrorStreamCaptureUnsupported;
  for (const auto& mark : marks) {
    reach(*mark);
    host_now = std::max(host_now, mark->time);
  }
  return cudaSuccess;
}

Marks ends_of_all_streams() {
  Marks marks;
  for (CUstream_st& stream : streams) {
    if (!stream.tasks.empty()) marks.push_back(mark_end_of(&stream));
  }
  return marks;
}

cudaError_t call_or_capture(CUstream_st* stream, const std::function<void()>& call) {
  if (stream->is_captured) {
    capturing->calls.push_back(call);
  } else {
    call();
  }
  return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* object) {
  const cudaError_t status = cudaDeviceSynchronize();
  delete object;
  return status;
}

CUresult current_context(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(&streams);
  return CUDA_SUCCESS;
}

CUresult record_context(CUcontext /*context*/, CUevent event) {
  event->marks = ends_of_all_streams();
  return CUDA_SUCCESS;
}

CUresult hold_context(CUcontext /*context*/, CUevent event) {
  awaited_by_all = event->marks;
  ++counters_to_change().holds_of_all_streams;
  return CUDA_SUCCESS;
}

}  // namespace

void forget_queued_work() {
  for (CUstream_st& stream : streams) stream.tasks.clear();
  awaited_by_all.clear();
}

void submit(const void* handle, double microseconds, std::function<void()> work) {
  if (handle == nullptr) throw std::logic_error("work on the default stream");
  auto* stream = static_cast<CUstream_st*>(const_cast<void*>(handle));
  stream->has_unjoined_work = stream->is_captured;
  call_or_capture(stream, [=, work = std::move(work)] {
    queue(stream, {.microseconds = microseconds * slowness_of_gpu(), .work = work});
  });
}

bool is_capturing() { return capturing != nullptr; }
void spend_on_host(double microseconds) { host_now += microseconds; }
void spend_on_gpu(double microseconds) { running->clock += microseconds; }

}  // namespace tbench::simulator

using namespace tbench::simulator;

cudaError_t cudaDeviceSynchronize() { return wait_on_host(ends_of_all_streams()); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = &streams.emplace_back();
  return cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_on_host({mark_end_of(stream)}); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (event->captured_on != nullptr) {
    stream->is_captured = true;
    event->captured_on->has_unjoined_work = false;
  }
  return call_or_capture(stream, [=] { queue(stream, {.waits = event->marks}); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return settings().link_is_down ? cudaErrorNotReady : wait_on_host(event->marks);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->captured_on = stream->is_captured ? stream : nullptr;
  return call_or_capture(stream, [=] { event->marks = {mark_end_of(stream)}; });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->marks.at(0)->is_reached || !end->marks.at(0)->is_reached) return cudaErrorNotReady;
  *milliseconds = (end->marks[0]->time - start->marks[0]->time) / 1000;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (!settings().captures) return cudaErrorStreamCaptureUnsupported;
  capturing = new CUgraph_st;
  stream->is_captured = true;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t origin, cudaGraph_t* graph) {
  bool is_joined = true;
  for (CUstream_st& stream : streams) {
    is_joined &= !std::exchange(stream.has_unjoined_work, false) || &stream == origin;
    stream.is_captured = false;
  }
  std::unique_ptr<CUgraph_st> captured(std::exchange(capturing, nullptr));
  if (!is_joined) return cudaErrorStreamCaptureUnjoined;
  *graph = captured.release();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long /*flags*/) {
  ++counters_to_change().graphs_recorded;
  *instance = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t /*stream*/) {
  ++counters_to_change().graph_launches;
  spend_on_host(kGraphLaunchTime);
  for (const auto& call : instance->calls) call();
  return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*instance*/, cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) { return destroy(instance); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
  const std::map<std::string_view, void*> functions{{"cuCtxGetCurrent", reinterpret_cast<void*>(current_context)},
                                                    {"cuCtxRecordEvent", reinterpret_cast<void*>(record_context)},
                                                    {"cuCtxWaitEvent", reinterpret_cast<void*>(hold_context)}};
  *address = functions.contains(name) ? functions.at(name) : nullptr;
  *result = *address != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}
