#pragma once

#include <onnxruntime_c_api.h>

#include <filesystem>
#include <memory>
#include <string>

namespace tbench::onnxruntime {

/// One of the runtime's objects, with its function that releases it.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// A build of ONNX Runtime. It stays loaded until the process ends.
class Runtime {
 public:
  /// An empty `library` is the one that tbench came with. Throws Unsupported with a remedy.
  explicit Runtime(const std::filesystem::path& library);

  const OrtApi* operator->() const { return api_; }
  const std::string& version() const { return version_; }
  const std::filesystem::path& file() const { return file_; }
  bool has_provider(std::string_view name) const;

  /// Throws an Error with the runtime's message, or Unsupported where it lacks a kernel.
  void check(OrtStatus* status) const;

  /// Calls a function whose last argument gets its result.
  template <class T>
  T get(auto function, auto... arguments) const {
    T result{};
    check(function(arguments..., &result));
    return result;
  }
  template <class T>
  Owned<T> make(void (*release)(T*), auto function, auto... arguments) const {
    return {get<T*>(function, arguments...), release};
  }

 private:
  const OrtApi* api_ = nullptr;
  std::string version_;
  std::filesystem::path file_;
};

}  // namespace tbench::onnxruntime
