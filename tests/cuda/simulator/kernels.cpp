// NVRTC and kernel launches. Generated kernels are compiled as host C++, in which a misaligned vector traps.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "simulator.hpp"
#include "threads.hpp"

// NOLINTBEGIN(bugprone-forward-declaration-namespace)
struct CUkern_st {
  size_t pointers;
  bool cooperates;
  bool spins;  ///< for `count` cycles
  void (*entry)(long long count, void* const* pointers) = nullptr;
};
struct CUlib_st {
  std::map<std::string, CUkern_st*> kernels;  ///< by name
};
// NOLINTEND(bugprone-forward-declaration-namespace)
struct _nvrtcProgram {
  CUlib_st* library;
};

namespace tbench::simulator {
namespace {

constexpr std::string_view kKernelStart = "extern \"C\" __global__ void __launch_bounds__(kBlockSize) ";
/// In the names of the device functions whose threads exchange values.
constexpr std::string_view kCooperating[] = {"fold_", "_tile", "multiply_", "attend_"};
constexpr double kCyclesInMicrosecond = 2000;

std::string prelude;
std::map<std::string, CUkern_st> known;  ///< by definition
/// A plan compiles what it never loads, so unloading cannot be what frees these.
std::list<CUlib_st> libraries;

CUlib_st* split_into_kernels(const std::string& source) {
  CUlib_st* library = &libraries.emplace_back();
  size_t start = source.find(kKernelStart);
  prelude = source.substr(0, start);
  while (start != std::string::npos) {
    const size_t name = start + kKernelStart.size();
    const size_t open = source.find('(', name);
    start = source.find(kKernelStart, open);
    const std::string definition = source.substr(open, start - open);
    const size_t pointers = std::ranges::count(definition.substr(0, definition.find(')')), ',');
    const bool cooperates = std::ranges::any_of(
        kCooperating, [&](std::string_view function) { return definition.find(function) != std::string::npos; });
    const bool spins = definition.find("clock64") != std::string::npos;
    library->kernels[source.substr(name, open - name)] =
        &known.try_emplace(definition, pointers, cooperates, spins).first->second;
  }
  return library;
}

void* compile_and_load(const std::string& source) {
  const std::string stem =
      std::string(SIMULATOR_FOLDER) + "/kernels-" + std::to_string(getpid()) + "-" + std::to_string(known.size());
  std::ofstream(stem + ".cpp") << source;
  const std::string command = "'" HOST_COMPILER
                              "' -std=c++17 -w -pipe -fPIC -shared -fvisibility-inlines-hidden "
                              "-fsanitize=alignment -fsanitize-undefined-trap-on-error -include '" DEVICE_CODE_HEADER
                              "' '" +
                              stem + ".cpp' '" SIMULATOR_FOLDER "/libsimulated_gpu.so' -o '" + stem + ".so'";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("cannot compile " + stem + ".cpp");  // NOLINT
  void* library = dlopen((stem + ".so").c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  unlink((stem + ".cpp").c_str());
  unlink((stem + ".so").c_str());
  return library;
}

/// Compiles every kernel that has been seen so far, so a test that plans all its cases first starts one compiler.
void compile_pending() {
  std::string source = prelude;
  std::vector<CUkern_st*> pending;
  for (auto& [definition, kernel] : known) {
    if (kernel.entry != nullptr) continue;
    const std::string number = std::to_string(pending.size());
    source += "static void kernel" + number + definition;
    source += "extern \"C\" void entry" + number + "(long long count, void* const* p) { kernel" + number + "(count";
    for (size_t index = 0; index < kernel.pointers; ++index) source += ", p[" + std::to_string(index) + "]";
    source += "); }\n";
    pending.push_back(&kernel);
  }
  if (pending.empty()) return;
  void* library = compile_and_load(source);
  for (size_t index = 0; index < pending.size(); ++index) {
    pending[index]->entry =
        reinterpret_cast<decltype(CUkern_st::entry)>(dlsym(library, ("entry" + std::to_string(index)).c_str()));
  }
}

template <class T>
nvrtcResult give(T* place, T value) {
  *place = value;
  return NVRTC_SUCCESS;
}

}  // namespace
}  // namespace tbench::simulator

using namespace tbench::simulator;

const char* nvrtcGetErrorString(nvrtcResult /*result*/) { return "simulated error"; }
nvrtcResult nvrtcVersion(int* major, int* minor) { return give(major, *minor = 0); }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return give(count, 1); }
nvrtcResult nvrtcGetSupportedArchs(int* architectures) { return give(architectures, 90); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/, int /*headers*/,
                               const char* const* /*texts*/, const char* const* /*names*/) {
  return give(program, new _nvrtcProgram{split_into_kernels(source)});
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram /*program*/, int /*count*/, const char* const* /*options*/) {
  return NVRTC_SUCCESS;
}

// The binary is the library's address.
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram /*program*/, size_t* size) { return give(size, sizeof(void*)); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* binary) {
  return give(reinterpret_cast<CUlib_st**>(binary), program->library);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram /*program*/, size_t* /*size*/) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcGetPTX(nvrtcProgram /*program*/, char* /*text*/) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, size_t* size) { return give<size_t>(size, 0); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* /*log*/) { return NVRTC_SUCCESS; }

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* binary, cudaJitOption* /*options*/,
                                void** /*values*/, unsigned /*count*/, cudaLibraryOption* /*library_options*/,
                                void** /*library_values*/, unsigned /*library_count*/) {
  compile_pending();
  *library = *static_cast<CUlib_st* const*>(binary);
  return cudaSuccess;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  library->kernels.clear();
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  *kernel = library->kernels.at(name);
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t /*shared_bytes*/,
                             cudaStream_t stream) {
  if (grid.x == 0) return cudaErrorInvalidConfiguration;
  const auto* kernel = static_cast<const CUkern_st*>(function);
  const long long count = *static_cast<long long*>(arguments[0]);
  std::vector<void*> pointers;
  for (size_t index = 1; index <= kernel->pointers; ++index) {
    void* pointer = *static_cast<void**>(arguments[index]);
    const bool breaks_restrict = std::ranges::count(pointers, pointer) > 0;
    if (breaks_restrict || !is_on_device(pointer, 1)) return cudaErrorInvalidValue;
    pointers.push_back(pointer);
  }
  submit(stream, kernel->spins ? count / kCyclesInMicrosecond : kKernelTime, [=] {
    if (settings().computes && grid.x <= kMostBlocksRun)
      run_grid(grid.x, block.x, kernel->cooperates, [&] { kernel->entry(count, pointers.data()); });
  });
  return cudaSuccess;
}
