#include "backends/cuda/cuda_loader.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include "backends/cuda/module/module.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tbench::cuda {
namespace {

// Comes before the module, whose libraries take a while to load and are of no use without a driver.
void require_driver() {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) return;
  throw Unsupported(
      "no NVIDIA driver is installed (libcuda.so.1 was not found); install it, or start the container with "
      "--gpus all. `tbench plan --for-gpu h100` needs no driver");
}

[[noreturn]] void explain_failed_load(const std::string& reason) {
  const size_t end = reason.find(": cannot open shared object file");
  if (end == std::string::npos) throw Unsupported("the CUDA module cannot be loaded: {}", reason);
  throw Unsupported(
      "the CUDA module needs {}, which was not found; install the CUDA Toolkit and cuDNN 9, or add the folder that "
      "holds it to LD_LIBRARY_PATH (PyTorch's wheels have it under site-packages/nvidia/*/lib)",
      reason.substr(0, end));
}

const Module& load_module() {
  const auto path = module_folder() / "libtbench_cuda.so";
  if (!std::filesystem::exists(path)) {
    throw Unsupported(
        "this tbench was built without its CUDA module ({} is absent); install the CUDA Toolkit and "
        "cuDNN 9, and build again in an empty build folder",
        path.string());
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) explain_failed_load(dlerror());
  const auto entry = reinterpret_cast<decltype(&tbench_cuda_module)>(dlsym(library, "tbench_cuda_module"));
  if (entry == nullptr || entry()->version != kModuleVersion) {
    throw Unsupported("{} belongs to another release of tbench; install the program and its module together",
                      path.string());
  }
  return *entry();
}

const Module& module() {
  static const Module& loaded = load_module();
  return loaded;
}

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  if (options.absent_gpu.empty()) require_driver();
  return module().compile(graph, options);
}

Params describe_gpus() {
  require_driver();
  return module().describe_gpus();
}

}  // namespace tbench::cuda
