#include "backends/user/kernel_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/sha256.hpp"

namespace tbench::user {
namespace {

namespace fs = std::filesystem;

std::string read_library(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    throw Error("the library {} does not exist; build it, or correct 'impl' (a path in a suite starts at its folder)",
                path.string());
  }
  std::string content = fs::is_regular_file(path, ignored) ? read_file(path) : "";
  if (!content.starts_with(ELFMAG)) {
    throw Error("{} is not a shared library; build one with 'cc -O3 -shared -fPIC kernel.c -o libmine.so'",
                path.string());
  }
  return content;
}

void* open_library(const fs::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw Error(
        "cannot load {}: {}; build it with -shared -fPIC, and link it to all that it uses ('ldd -r' lists "
        "what is missing)",
        path.string(), dlerror());
  }
  return handle;
}

/// dlsym also searches what the library depends on, where `exp` or `tanh` is libm's and no kernel.
tbench_kernel* own_function(void* handle, const std::string& name) {
  void* address = dlsym(handle, name.c_str());
  link_map* library = nullptr;
  void* owner = nullptr;
  Dl_info ignored{};
  if (address == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0 ||
      dladdr1(address, &ignored, &owner, RTLD_DL_LINKMAP) == 0 || owner != library) {
    return nullptr;
  }
  return reinterpret_cast<tbench_kernel*>(address);
}

/// The start of a C++ function's name, up to its parameters.
bool has_mangled(std::string_view content, std::string_view name) {
  return content.find(fmt::format("_Z{}{}P", name.size(), name)) != std::string_view::npos;
}

}  // namespace

KernelLibrary load_kernel(std::string_view impl) {
  const size_t colon = impl.rfind(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == impl.size()) {
    throw Error("'{}' does not name a kernel; write it as ./libmine.so:my_kernel", impl);
  }
  // Given a bare name, dlopen would search the system's folders and might load another file than the one hashed.
  const fs::path path = fs::absolute(impl.substr(0, colon));
  const std::string symbol(impl.substr(colon + 1));
  const std::string content = read_library(path);
  void* handle = open_library(path);

  const auto find = [&](const std::string& name) {
    tbench_kernel* function = own_function(handle, name);
    if (function == nullptr && has_mangled(content, name)) {
      throw Error("{} has '{}' only as a C++ function; put TBENCH_EXPORT or extern \"C\" before it", path.string(),
                  name);
    }
    return function;
  };
  tbench_kernel* run = find(symbol);
  if (run == nullptr) {
    throw Error(
        "{} has no symbol '{}'; check the name, and that it is TBENCH_EXPORT and not static ('nm -D --defined-only' "
        "lists what is exported)",
        path.string(), symbol);
  }
  return {.symbol = symbol,
          .label = fmt::format("{}:{}", path.filename().string(), symbol),
          .hash = sha256(content),
          .run = run,
          .prepare = find(symbol + "_prepare"),
          .destroy = find(symbol + "_destroy")};
}

}  // namespace tbench::user
