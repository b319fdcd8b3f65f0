#pragma once

#include <cudnn.h>

#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "base/shape.hpp"

namespace tbench::simulator {

/// One of cuDNN's descriptors: whatever attributes it was given.
struct Object {
  cudnnBackendDescriptorType_t type;
  std::map<cudnnBackendAttributeName_t, std::vector<char>> attributes;
  bool finalized = false;
  /// The descriptors among its attributes. The real library copies them, so their maker may destroy them.
  std::vector<std::shared_ptr<const Object>> parts;

  bool has(cudnnBackendAttributeName_t name) const { return attributes.contains(name); }

  template <class T>
  std::vector<T> all(cudnnBackendAttributeName_t name) const {
    const std::vector<char>& bytes = attributes.at(name);
    std::vector<T> values(bytes.size() / sizeof(T));  // NOLINT(bugprone-sizeof-expression)
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }
  template <class T>
  T one(cudnnBackendAttributeName_t name) const {
    return all<T>(name).at(0);
  }
  Shape sizes(cudnnBackendAttributeName_t name) const { return all<int64_t>(name); }
  const Object& part(cudnnBackendAttributeName_t name) const { return *one<const Object*>(name); }
  bool flag(cudnnBackendAttributeName_t name) const { return has(name) && one<char>(name) != 0; }
};

/// The variant pack as it was at the launch: device pointers, and the values of scalars. Both are by a tensor's id.
struct Arguments {
  std::map<int64_t, void*> pointers;
  std::map<int64_t, uint32_t> scalars;
};

struct Inexactness {
  bool tensor_cores;  ///< products round their `f32` factors
  double error;       ///< see Engine
};

/// Runs the operations in order, in float64.
void interpret(const std::vector<const Object*>& operations, const Arguments& arguments, Inexactness inexactness);

}  // namespace tbench::simulator
