#include "backends/cuda/nvidia/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

void check_nvrtc(nvrtcResult status, std::string_view call) {
  if (status != NVRTC_SUCCESS) throw Error("{} failed: {}", call, nvrtcGetErrorString(status));
}

void destroy_program(nvrtcProgram program) { nvrtcDestroyProgram(&program); }

/// The folder from which NVRTC was loaded.
std::filesystem::path toolkit_libraries() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(nvrtcVersion), &library) == 0) return {};
  return std::filesystem::path(library.dli_fname).parent_path();
}

/// The newest architecture that NVRTC knows and whose code the GPU can run.
int target_for(int architecture) {
  int count = 0;
  check_nvrtc(nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs");
  std::vector<int> known(count);
  check_nvrtc(nvrtcGetSupportedArchs(known.data()), "nvrtcGetSupportedArchs");
  const auto newer = std::ranges::upper_bound(known, architecture);
  if (newer == known.begin()) {
    throw Unsupported("the GPU is sm_{}, and NVRTC {} needs sm_{} or newer", architecture, nvrtc_version(),
                      known.at(0));
  }
  return newer[-1];
}

/// Fetches one of a program's products, for which NVRTC has a pair of functions each.
std::vector<char> fetch(nvrtcProgram program, nvrtcResult (*size_of)(nvrtcProgram, size_t*),
                        nvrtcResult (*get)(nvrtcProgram, char*)) {
  size_t size = 0;
  check_nvrtc(size_of(program, &size), "NVRTC");
  std::vector<char> bytes(size + 1);
  check_nvrtc(get(program, bytes.data()), "NVRTC");
  return bytes;
}

std::string kernel_name(size_t index) { return fmt::format("tbench_{}", index); }

class KernelLaunch : public Call {
 public:
  KernelLaunch(const KernelSet& set, size_t index, const Kernel& kernel)
      : set_(set), index_(index), label_(kernel.label), count_(kernel.count), blocks_(kernel.blocks) {
    for (const Kernel::Parameter& parameter : kernel.parameters) buffers.push_back(parameter.buffer);
  }

  std::string name() const override { return "nvrtc:" + label_; }

  void enqueue(const Context& context) override {
    std::vector<void*> arguments{&count_};
    for (const BufferId buffer : buffers) arguments.push_back(const_cast<std::byte**>(&context.buffers[buffer]));
    check(cudaLaunchKernel(set_.loaded(index_), dim3(blocks_), dim3(kBlockSize), arguments.data(), 0, context.stream),
          label_);
  }

 private:
  const KernelSet& set_;
  size_t index_;
  std::string label_;
  int64_t count_;
  int64_t blocks_;
};

}  // namespace

std::unique_ptr<Call> KernelSet::add(const Kernel& kernel) {
  const auto [entry, is_new] = indices_.emplace(kernel.definition(), indices_.size());
  if (is_new) {
    source_ += fmt::format("extern \"C\" __global__ void __launch_bounds__(kBlockSize) {}{}",
                           kernel_name(entry->second), entry->first);
  }
  return std::make_unique<KernelLaunch>(*this, entry->second, kernel);
}

void KernelSet::compile(int architecture) {
  // NVRTC opens this by name, which fails where only the module's own search path led to NVRTC.
  dlopen((toolkit_libraries() / ("libnvrtc-builtins.so." + nvrtc_version())).c_str(), RTLD_LAZY);

  const std::string source = std::string(kDevicePrelude) + source_;
  nvrtcProgram created = nullptr;
  check_nvrtc(nvrtcCreateProgram(&created, source.c_str(), "tbench.cu", 0, nullptr, nullptr), "nvrtcCreateProgram");
  const Owned<nvrtcProgram, destroy_program> program(created);

  // For a GPU that is newer than NVRTC, the driver compiles the PTX of an older one.
  const int target = target_for(architecture);
  const bool native = target == architecture;
  const std::string machine = fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", target);
  const char* const options[] = {machine.c_str(), "--std=c++17", "--disable-warnings"};
  if (nvrtcCompileProgram(created, std::size(options), options) != NVRTC_SUCCESS) {
    throw Error("NVRTC cannot compile the generated kernels: {:.2000}",
                fetch(created, nvrtcGetProgramLogSize, nvrtcGetProgramLog).data());
  }
  binary_ = native ? fetch(created, nvrtcGetCUBINSize, nvrtcGetCUBIN) : fetch(created, nvrtcGetPTXSize, nvrtcGetPTX);
}

void KernelSet::load() {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, binary_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), "cudaLibraryLoadData");
  library_.reset(library);
  kernels_.resize(indices_.size());
  for (size_t index = 0; index < kernels_.size(); ++index) {
    check(cudaLibraryGetKernel(&kernels_[index], library, kernel_name(index).c_str()), "cudaLibraryGetKernel");
  }
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor), "nvrtcVersion");
  return fmt::format("{}.{}", major, minor);
}

bool load_driver_or_stub() {
  // The stub's soname is the driver's, so cuDNN's own dlopen then finds it.
  return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr ||
         dlopen((toolkit_libraries() / "stubs/libcuda.so").c_str(), RTLD_LAZY) != nullptr;
}

}  // namespace tbench::cuda
