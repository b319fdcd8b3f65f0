#include "run/process/loader_paths.hpp"

#include <dlfcn.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "machine/system_files.hpp"
#include "run/process/launcher.hpp"

namespace tbench {
namespace {

std::vector<std::string> preloads_of(const Params& params) {
  return pieces_of(environment_of(params)["LD_PRELOAD"], ": ");
}

/// The loader itself expands `$ORIGIN`, `$LIB` and `$PLATFORM`.
bool is_literal(const std::string& path) { return path.find('$') == std::string::npos; }

[[noreturn]] void refuse_preload(const std::string& library, std::string_view why) {
  throw Error("LD_PRELOAD in `env` names {}, which {}; correct it, and note that a space or a colon ends a path there",
              library, why);
}

}  // namespace

void require_preloaded(const Params& params) {
  require_preload_files(params, {});
  for (const std::string& library : preloads_of(params)) {
    void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) refuse_preload(library, "could not be loaded");
    dlclose(handle);
  }
}

void require_preload_files(const Params& params, const std::filesystem::path& folder) {
  for (const std::string& library : preloads_of(params)) {
    const bool is_path = library.find('/') != std::string::npos && is_literal(library);
    if (std::error_code ignored; is_path && !is_regular_file(folder / library, ignored))
      refuse_preload(library, "is not a file");
  }
}

std::vector<std::string> missing_library_folders(const Params& params, const std::filesystem::path& folder) {
  std::vector<std::string> warnings;
  const std::vector<std::string> paths = pieces_of(environment_of(params)["LD_LIBRARY_PATH"], ":;");
  const bool is_raced = params.json().contains(Json::json_pointer("/versus/env/LD_LIBRARY_PATH"));
  for (const std::string& path : paths) {
    if (std::error_code ignored; !is_literal(path) || is_directory(folder / path, ignored)) continue;
    warnings.push_back(fmt::format("LD_LIBRARY_PATH in `env` names {}, which is not a folder", path));
    if (warnings.size() == paths.size() || (is_raced && &path == paths.data())) {
      throw Error("{}, so other libraries would be timed; correct it", warnings.front());
    }
  }
  return warnings;
}

bool tells_of_failed_preload(std::string_view output) {
  return output.find("from LD_PRELOAD cannot be preloaded") != std::string_view::npos;
}

}  // namespace tbench
