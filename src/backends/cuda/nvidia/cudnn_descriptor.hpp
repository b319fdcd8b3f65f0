#pragma once

#include <cudnn.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/shape.hpp"

namespace tbench::cuda {

class CudnnError : public Error {
 public:
  /// Takes the details from cuDNN's last error.
  CudnnError(cudnnStatus_t status, std::string_view call);

  cudnnStatus_t status;
};

/// Throws a CudnnError.
void check(cudnnStatus_t status, std::string_view call);

/// An object of cuDNN's graph API. Copies share it, and it keeps alive the descriptors that it was given.
class Descriptor {
 public:
  using Attribute = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  template <class T>
  Descriptor& set(Attribute name, cudnnBackendAttributeType_t type, const T& value) {
    return set_array(name, type, 1, &value, sizeof(T));
  }
  Descriptor& set(Attribute name, const Shape& values);
  Descriptor& set(Attribute name, const Descriptor& part) { return set_parts(name, {part}); }
  Descriptor& set_parts(Attribute name, const std::vector<Descriptor>& parts);
  Descriptor& set_array(Attribute name, cudnnBackendAttributeType_t type, int64_t count, const void* values,
                        size_t item_bytes);
  Descriptor finalize();

  int64_t integer(Attribute name) const;
  /// An attribute's values, where they are of an enumeration.
  std::vector<int> notes(Attribute name, cudnnBackendAttributeType_t type) const;
  /// The first `most` descriptors of an attribute.
  std::vector<Descriptor> parts(Attribute name, cudnnBackendDescriptorType_t type, int64_t most) const;
  /// How many `parts` there are.
  int64_t count(Attribute name) const;

  cudnnBackendDescriptor_t get() const { return state_->handle; }
  /// Equal for descriptors that were built alike.
  const std::string& signature() const { return state_->signature; }

 private:
  struct State {
    ~State();
    cudnnBackendDescriptor_t handle = nullptr;
    std::vector<Descriptor> kept;
    std::string signature;
  };
  std::shared_ptr<State> state_;
};

}  // namespace tbench::cuda
