#include "backends/onnxruntime/runtime.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tbench::onnxruntime {
namespace {

/// The table of functions only grows, so asking for an early one lets old releases race new ones.
constexpr uint32_t kApiVersion = 11;

void* open_library(const std::filesystem::path& library) {
  constexpr int kMode = RTLD_NOW | RTLD_LOCAL;
  if (!library.empty()) {
    if (void* handle = dlopen(library.c_str(), kMode)) return handle;
    throw Unsupported("the `runtime` cannot be loaded: {}", dlerror());
  }
  // The program's own folders of libraries come first, as an archive needs.
  for (const char* name : {"libonnxruntime.so.1", TBENCH_ONNXRUNTIME}) {
    if (void* handle = dlopen(name, kMode)) return handle;
  }
  throw Unsupported("ONNX Runtime cannot be loaded ({}); name its library with `runtime`, or use `impl: tbench`",
                    dlerror());
}

}  // namespace

Runtime::Runtime(const std::filesystem::path& library) {
  void* entry = dlsym(open_library(library), "OrtGetApiBase");
  Dl_info found{};
  if (entry == nullptr || dladdr(entry, &found) == 0)
    throw Unsupported("{} is not ONNX Runtime: it has no OrtGetApiBase; name a libonnxruntime.so", library.string());
  file_ = found.dli_fname;
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  version_ = base->GetVersionString();
  api_ = base->GetApi(kApiVersion);
  if (api_ == nullptr) throw Unsupported("ONNX Runtime {} is too old; tbench needs 1.{}", version_, kApiVersion);
}

bool Runtime::has_provider(std::string_view name) const {
  char** names = nullptr;
  int count = 0;
  check(api_->GetAvailableProviders(&names, &count));
  const bool found = std::ranges::count(std::span(names, count), name) > 0;
  check(api_->ReleaseAvailableProviders(names, count));
  return found;
}

void Runtime::check(OrtStatus* status) const {
  if (status == nullptr) return;
  const Owned<OrtStatus> owned(status, api_->ReleaseStatus);
  const std::string message = fmt::format("ONNX Runtime {}: {}", version_, trimmed(api_->GetErrorMessage(status)));
  if (api_->GetErrorCode(status) == ORT_NOT_IMPLEMENTED) throw Unsupported("{}", message);
  throw Error("{}", message);
}

}  // namespace tbench::onnxruntime
