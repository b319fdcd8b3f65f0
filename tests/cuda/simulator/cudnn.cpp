// cuDNN's descriptors, heuristics and plans.
#include <algorithm>

#include "cudnn_object.hpp"
#include "simulator.hpp"

struct cudnnContext {  // NOLINT(bugprone-forward-declaration-namespace)
  cudaStream_t stream = nullptr;
};

namespace tbench::simulator {
namespace {

struct Engine {
  double microseconds;
  int64_t workspace_bytes;
  bool tensor_cores;
  bool launches;
};
/// In the heuristics' order, which is not that of their speed.
constexpr Engine kEngines[] = {
    {50, 0, false, true}, {5, 0, false, false}, {20, 512, true, true}, {30, 1024, false, true}};

Object& object(void* descriptor) { return *static_cast<Object*>(descriptor); }

size_t size_of(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR:
      return 1;
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_VOID_PTR:
    case CUDNN_TYPE_BACKEND_DESCRIPTOR:
      return 8;
    case CUDNN_TYPE_FRACTION:
      return sizeof(cudnnFraction_t);
    default:
      return 4;
  }
}

template <class T>
void put(Object& target, cudnnBackendAttributeName_t name, const T& value) {
  const auto* bytes = reinterpret_cast<const char*>(&value);
  target.attributes[name].assign(bytes, bytes + sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

std::vector<const Object*> operations_of(const Object& holder) {
  return holder.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).all<const Object*>(CUDNN_ATTR_OPERATIONGRAPH_OPS);
}

bool has_engines(const Object& heuristics) {
  if (settings().libraries_fuse) return true;
  const auto operations = operations_of(heuristics);
  if (operations.size() > 1 || heuristics.one<int>(CUDNN_ATTR_ENGINEHEUR_MODE) != CUDNN_HEUR_MODE_FALLBACK)
    return false;
  for (const auto name :
       {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC}) {
    if (!operations[0]->has(name)) continue;
    const Object& window = operations[0]->part(name);
    return window.sizes(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS) == window.sizes(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
  }
  return false;
}

/// Configs, their engines and plans all carry the graph and the engine's index.
const Engine& engine_of(const Object& holder) { return kEngines[holder.one<int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)]; }

int64_t list_configs(const Object& heuristics, int64_t most, void* const* configs) {
  const int64_t count = has_engines(heuristics) ? std::ssize(kEngines) : 0;
  for (int64_t index = 0; index < std::min(count, most); ++index) {
    object(configs[index]).attributes = heuristics.attributes;
    object(configs[index]).finalized = true;
    put(object(configs[index]), CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index);
  }
  return count;
}

}  // namespace
}  // namespace tbench::simulator

using namespace tbench::simulator;

size_t cudnnGetVersion() { return CUDNN_VERSION; }
const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "simulated error"; }
void cudnnGetLastErrorString(char* /*message*/, size_t /*size*/) {}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t* descriptor) {
  *descriptor = new Object{type};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &object(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  if (object(descriptor).finalized) return CUDNN_STATUS_NOT_INITIALIZED;
  for (int64_t index = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && index < count; ++index) {
    if (!object(static_cast<void* const*>(values)[index]).finalized) return CUDNN_STATUS_BAD_PARAM;
  }
  const auto* bytes = static_cast<const char*>(values);
  object(descriptor).attributes[name].assign(bytes, bytes + count * size_of(type));
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Object& target = object(descriptor);
  if (target.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    target.attributes = target.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).attributes;
    put(target, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, engine_of(target).workspace_bytes);
  }
  target.finalized = true;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t const descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t /*type*/, int64_t most, int64_t* count,
                                       void* values) {
  const Object& source = object(descriptor);
  *count = 1;
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    *count = list_configs(source, most, static_cast<void**>(values));
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    object(*static_cast<void**>(values)).attributes = source.attributes;
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && engine_of(source).tensor_cores) {
    *static_cast<int*>(values) = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
  } else if (source.has(name)) {
    *static_cast<int64_t*>(values) = source.one<int64_t>(name);
  } else {
    *count = 0;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack) {
  const Engine engine = engine_of(object(plan));
  void* workspace = object(pack).one<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
  if (!engine.launches) return CUDNN_STATUS_NOT_SUPPORTED;
  if (engine.workspace_bytes > 0 && !is_on_device(workspace, engine.workspace_bytes)) return CUDNN_STATUS_BAD_PARAM;
  Arguments arguments;
  const auto pointers = object(pack).all<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
  const auto ids = object(pack).sizes(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  for (size_t index = 0; index < ids.size(); ++index) {
    if (is_on_device(pointers[index], 1)) {
      arguments.pointers[ids[index]] = pointers[index];
    } else {
      arguments.scalars[ids[index]] = *static_cast<uint32_t*>(pointers[index]);
    }
  }
  spend_on_host(kCudnnCallTime);
  submit(handle->stream, engine.microseconds, [=, operations = operations_of(object(plan))] {
    std::fill_n(static_cast<char*>(workspace), engine.workspace_bytes, -1);
    if (settings().computes) interpret(operations, arguments, engine.tensor_cores);
  });
  return CUDNN_STATUS_SUCCESS;
}
