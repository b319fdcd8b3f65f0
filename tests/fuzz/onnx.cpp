// Any bytes are refused, or become a graph.
#include <sys/mman.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "graph/builder.hpp"
#include "onnx/inputs.hpp"
#include "workloads/import/import.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  using namespace tbench;
  const Descriptor memory(memfd_create("model", MFD_CLOEXEC));
  write_all(memory.get(), {data, size});
  const auto file = std::make_shared<tbench::onnx::ModelFile>(fmt::format("/proc/self/fd/{}", memory.get()));
  Graph graph;
  for (Tensor& input : tbench::onnx::inputs_of(*file, {}, DType::f32).tensors) {
    if (input.elements() > 0) add_source(graph, std::move(input));
  }
  tbench::onnx::import_nodes(graph, file, {});
  return 0;
} catch (const tbench::UsageError&) {
  return 0;
}
