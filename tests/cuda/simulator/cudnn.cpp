// cuDNN's descriptors, heuristics and plans.
#include <algorithm>

#include "cudnn_object.hpp"
#include "simulator.hpp"

struct cudnnContext {  // NOLINT(bugprone-forward-declaration-namespace)
  cudaStream_t stream = nullptr;
};

namespace tbench::simulator {
namespace {

std::map<const void*, std::shared_ptr<Object>> alive;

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
const Engine& engine_of(const Object& holder) {
  return settings().engines.at(holder.one<int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
}

void inherit(Object& heir, const Object& holder) {
  heir.attributes = holder.attributes;
  heir.parts.push_back(std::make_shared<Object>(holder));
  heir.finalized = true;
}

int64_t list_configs(const Object& heuristics, int64_t most, void* const* configs) {
  const int64_t count = has_engines(heuristics) ? std::ssize(settings().engines) : 0;
  for (int64_t index = 0; index < std::min(count, most); ++index) {
    inherit(object(configs[index]), heuristics);
    put(object(configs[index]), CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, settings().engines[index].workspace_bytes);
    put(object(configs[index]), CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index);
  }
  return count;
}

}  // namespace

std::vector<Engine> usual_engines() {
  return {{50}, {.microseconds = 5, .launches = false}, {20, 512, {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}}, {30, 1024}};
}

}  // namespace tbench::simulator

using namespace tbench::simulator;

size_t cudnnGetVersion() { return std::min<size_t>(CUDNN_VERSION, settings().cudnn_version); }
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

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  *stream = handle->stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t* descriptor) {
  const auto made = std::make_shared<Object>(type);
  alive[*descriptor = made.get()] = made;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  alive.erase(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  if (object(descriptor).finalized) return CUDNN_STATUS_NOT_INITIALIZED;
  for (int64_t index = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && index < count; ++index) {
    const std::shared_ptr<Object>& part = alive.at(static_cast<void* const*>(values)[index]);
    if (!part->finalized) return CUDNN_STATUS_BAD_PARAM;
    object(descriptor).parts.push_back(part);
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
  int64_t found = 1;
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    found = list_configs(source, values != nullptr ? most : 0, static_cast<void**>(values));
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    inherit(object(*static_cast<void**>(values)), source);
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    found = std::ssize(engine_of(source).notes);
    if (values != nullptr) std::ranges::copy(engine_of(source).notes, static_cast<int*>(values));
  } else if (name == CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED) {
    *static_cast<int32_t*>(values) = 0;
  } else if (source.has(name)) {
    *static_cast<int64_t*>(values) = source.one<int64_t>(name);
  } else {
    found = 0;
  }
  if (count != nullptr) *count = found;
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
  counters_to_change().cudnn_tensors_in_last_call = std::ssize(arguments.pointers);
  submit(handle->stream, engine.microseconds, [=, kept = alive.at(plan)] {
    static int runs = 0;
    std::fill_n(static_cast<char*>(workspace), engine.workspace_bytes, -1);
    if (*static_cast<const uint64_t*>(arguments.pointers.at(1)) != 0) spend_on_gpu(engine.microseconds_for_values);
    const Inexactness inexactness{std::ranges::count(engine.notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0,
                                  engine.error * (engine.varies ? 1 - ++runs % 16 / 32.0 : 1)};
    if (settings().computes) interpret(operations_of(*kept), arguments, inexactness);
  });
  return CUDNN_STATUS_SUCCESS;
}
