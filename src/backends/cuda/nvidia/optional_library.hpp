#pragma once

#include <dlfcn.h>

namespace tbench::cuda {

/// Looks up the functions of a library that tbench can do without, and remembers whether any was missing.
class OptionalLibrary {
 public:
  explicit OptionalLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  template <class Signature>
  Signature* find(const char* symbol) {
    void* address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
    complete_ = complete_ && address != nullptr;
    return reinterpret_cast<Signature*>(address);
  }

  bool is_complete() const { return complete_; }

 private:
  void* handle_;
  bool complete_ = true;
};

}  // namespace tbench::cuda
