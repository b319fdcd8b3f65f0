#include "run/worker/python_worker.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "backends/python/interpreter.hpp"
#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/user_code.hpp"
#include "machine/team.hpp"
#include "run/process/launcher.hpp"
#include "run/tensor/choose_backend.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// Those of OpenMP, the BLAS libraries, Numba and XLA. Most are read once, when a library is loaded.
constexpr const char* kThreadVariables[] = {"OMP_NUM_THREADS",  "MKL_NUM_THREADS",   "OPENBLAS_NUM_THREADS",
                                            "BLIS_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC"};

/// tbench's own kernels write to memory that is already mapped, in huge pages. With this a function that returns a new
/// tensor does too, as it would under a caching allocator, and is not charged for page faults. malloc's caches of small
/// blocks would keep the scraps around an aligned tensor, whose place would then be too short for the next.
constexpr const char* kMallocKeepsItsPages =
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1099511627776:glibc.malloc.hugetlb=1:"
    "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0";

fs::path find_interpreter(const Params& params) {
  std::string name = params.has("python") ? params.text("python") : "python3";
  if (name.find('/') == std::string::npos) {
    if (const std::optional<fs::path> found = find_program(name)) return *found;
    throw Error("the interpreter {} is not on PATH; activate its environment, or give its path in `python`", name);
  }
  std::error_code absent;
  if (!fs::is_directory(name, absent)) return name;
  throw Error("the interpreter {0} is a folder; name the program in `python`, such as {0}/bin/python", name);
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> files;
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* all) {
    if (info->dlpi_name[0] == '/') static_cast<std::vector<std::string>*>(all)->emplace_back(info->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &files);
  return files;
}

void set_environment(const Params& params) {
  const auto own = environment_of(params);
  const auto set = [&](const char* name, const std::string& value) {
    setenv(name, value.c_str(), !own.contains(name));
  };
  const int threads = plan_team(params).threads;
  for (const char* name : kThreadVariables) set(name, std::to_string(threads));
  // The pool of compiling processes would still be starting up during the measurement.
  set("TORCHINDUCTOR_COMPILE_THREADS", "1");
  if (params.text("device") == "cpu") set("JAX_PLATFORMS", "cpu");
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  set("GLIBC_TUNABLES", fmt::format("{}{}{}", kMallocKeepsItsPages, tunables ? ":" : "", tunables ? tunables : ""));
#ifdef __SANITIZE_ADDRESS__
  // The sanitiser must be in the process before anything else, and an interpreter frees little at its exit.
  std::string first;
  for (const std::string& file : loaded_libraries()) {
    if (file.find("/libasan.") != std::string::npos || file.find("/libstdc++.") != std::string::npos)
      first += file + ":";
  }
  setenv("LD_PRELOAD", first.c_str(), 1);
  setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
#endif
}

std::string file_of(const std::optional<UserFunction>& function) {
  return function ? latin1_to_utf8(function->file.native()) : "";
}

/// A path need not be UTF-8, so each of its bytes goes as one character.
Json describe(const Params& params, const Handover& handover) {
  std::vector<std::string> libraries = loaded_libraries();
  for (std::string& file : libraries) file = latin1_to_utf8(file);
  return {{"in", handover.in},
          {"out", handover.out},
          {"request", handover.request},
          {"program", latin1_to_utf8(program_file().native())},
          {"worker", latin1_to_utf8((module_folder() / "libtbench_python.so").native())},
          {"libraries", libraries},
          {"device", params.text("device")},
          {"file", file_of(timed_function(params))},
          {"reference_file", file_of(function_in(params, "reference"))},
          {"framework", runs_in_pytorch(params) ? "torch" : params.json().value("framework", "")}};
}

void keep_across_exec(const Handover& handover, bool keeps) {
  for (const int descriptor : {handover.in, handover.out}) fcntl(descriptor, F_SETFD, keeps ? 0 : FD_CLOEXEC);
}

}  // namespace

std::optional<Params> case_for_python(const Json& request) {
  const Json& name = request.at("request");
  if (python::is_in_interpreter() || (name != "prepare" && name != "plan")) return std::nullopt;
  const Json& arguments = request.at("arguments");
  const Params params(name == "plan" ? arguments.at("cases").at(0) : arguments.at("params"));
  if (!runs_in_python(params)) return std::nullopt;
  const std::optional<int> gpu = gpu_of_case(params, arguments.value("absent_gpu", ""));
  return params.with("device", gpu ? fmt::format("cuda:{}", *gpu) : "cpu");
}

void become_python(const Params& params, const Handover& handover) {
  const fs::path interpreter = find_interpreter(params);
  const fs::path start = program_folder().parent_path() / "share/tbench/python/start.py";
  set_environment(params);
  const Descriptor note(memfd_create("handover", 0));
  if (!write_all(note.get(), describe(params, handover).dump()))
    throw Error("cannot hand the case over to Python: {}", std::strerror(errno));

  // If the worker dies, its last lines then say which interpreter it was.
  fmt::print(stderr, "tbench: starting {}\n", interpreter.string());
  keep_across_exec(handover, true);
  execl(interpreter.c_str(), interpreter.c_str(), start.c_str(), std::to_string(note.get()).c_str(), nullptr);
  const int error = errno;
  keep_across_exec(handover, false);
  throw Error("cannot start the interpreter {}: {}; correct `python`", interpreter.string(), std::strerror(error));
}

Handover take_over(const char* text, const char* (*ask)(const char*), double (*run)(int64_t)) {
  const Params left = Params::parse(text);
  Handover handover{static_cast<int>(left.integer("in")), static_cast<int>(left.integer("out")), left.text("request")};
  keep_across_exec(handover, false);
  set_program_file(utf8_to_latin1(left.text("program")));
  python::adopt({ask, run, left.text("device")});
  return handover;
}

}  // namespace tbench
