#include "backends/cuda/nvidia/cudnn_descriptor.hpp"

#include <algorithm>
#include <array>

namespace tbench::cuda {
namespace {

std::string last_error() {
  std::array<char, 400> text{};
  cudnnGetLastErrorString(text.data(), text.size());
  std::ranges::replace(text, '\n', ' ');
  return text.data();
}

}  // namespace

CudnnError::CudnnError(cudnnStatus_t status, std::string_view call)
    : Error("{} failed: {} {}", call, cudnnGetErrorString(status), last_error()), status(status) {}

void check(cudnnStatus_t status, std::string_view call) {
  if (status != CUDNN_STATUS_SUCCESS) throw CudnnError(status, call);
}

Descriptor::State::~State() {
  if (handle != nullptr) cudnnBackendDestroyDescriptor(handle);
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) : state_(std::make_shared<State>()) {
  check(cudnnBackendCreateDescriptor(type, &state_->handle), "cudnnBackendCreateDescriptor");
}

Descriptor& Descriptor::set_array(Attribute name, cudnnBackendAttributeType_t type, int64_t count, const void* values,
                                  size_t item_bytes) {
  check(cudnnBackendSetAttribute(get(), name, type, count, values), "cudnnBackendSetAttribute");
  state_->signature += fmt::format("{}:{}=", static_cast<int>(name), count);
  state_->signature.append(static_cast<const char*>(values), count * item_bytes);
  return *this;
}

Descriptor& Descriptor::set(Attribute name, const Shape& values) {
  return set_array(name, CUDNN_TYPE_INT64, values.size(), values.data(), sizeof(int64_t));
}

Descriptor& Descriptor::set_parts(Attribute name, const std::vector<Descriptor>& parts) {
  std::vector<cudnnBackendDescriptor_t> handles;
  for (const Descriptor& part : parts) {
    handles.push_back(part.get());
    state_->kept.push_back(part);
    state_->signature += "(" + part.signature() + ")";
  }
  return set_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles.size(), handles.data(), 0);
}

Descriptor Descriptor::finalize() {
  check(cudnnBackendFinalize(get()), "cudnnBackendFinalize");
  return *this;
}

int64_t Descriptor::integer(Attribute name) const {
  int64_t count = 0;
  int64_t value = 0;
  check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_INT64, 1, &count, &value), "cudnnBackendGetAttribute");
  return value;
}

std::vector<int> Descriptor::notes(Attribute name, cudnnBackendAttributeType_t type) const {
  constexpr int64_t kMost = 32;
  std::vector<int> values(kMost);
  int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, kMost, &count, values.data()), "cudnnBackendGetAttribute");
  values.resize(std::min(count, kMost));
  return values;
}

int64_t Descriptor::count(Attribute name) const {
  int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr),
        "cudnnBackendGetAttribute");
  return count;
}

std::vector<Descriptor> Descriptor::parts(Attribute name, cudnnBackendDescriptorType_t type, int64_t most) const {
  std::vector<Descriptor> parts;
  if (most == 0) return parts;
  std::vector<cudnnBackendDescriptor_t> handles;
  handles.reserve(most);
  for (int64_t index = 0; index < most; ++index) {
    handles.push_back(parts.emplace_back(type).get());  // cuDNN fills descriptors that the caller made
    parts.back().state_->kept.push_back(*this);
  }
  int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, &count, handles.data()),
        "cudnnBackendGetAttribute");
  parts.erase(parts.begin() + std::min(count, most), parts.end());
  return parts;
}

}  // namespace tbench::cuda
