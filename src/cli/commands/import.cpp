#include "cli/commands/import.hpp"

#include <fmt/ranges.h>

#include <memory>

#include "base/error.hpp"
#include "base/notice.hpp"
#include "capture/capture.hpp"
#include "capture/onednn/primitive.hpp"

namespace tbench {
namespace {

struct ImportArguments {
  std::vector<std::string> files;
  std::string kind;
  std::optional<std::string> name;
};

int import_files(const ImportArguments& flags) {
  capture::Inventory inventory;
  std::vector<std::string> heading;
  for (const std::string& file : flags.files) {
    const std::string_view format = capture::read_recording(file, flags.kind, inventory);
    heading.push_back(fmt::format("From {}: {}.", std::filesystem::path(file).filename().string(), format));
  }
  const std::vector<std::string> summary = inventory.summary();
  if (!inventory.has_cases()) throw UsageError("there is nothing to make a suite of: {}", fmt::join(summary, "\n"));
  const std::string first = std::filesystem::path(flags.files.front()).filename().string();
  const std::string stem = first.substr(0, first.find('.'));
  fmt::print("{}", inventory.suite_text(flags.name.value_or(stem.empty() || stem == "-" ? "imported" : stem), heading));
  notice("{}", fmt::join(summary, "\n"));
  return 0;
}

}  // namespace

Command import_command() {
  const auto flags = std::make_shared<ImportArguments>();
  const std::span<const std::string_view> kinds = capture::primitive_kinds();
  return {
      .name = "import",
      .help = "Write a suite to stdout from a profile or a log of your real work.",
      .examples = {"tbench import trace.json.gz  # of PyTorch's profiler, with record_shapes=True",
                   "tbench import onednn.log     # of a program under ONEDNN_VERBOSE=1",
                   "tbench import shapes_resnet_50 --kind conv"},
      .options =
          {{"FILE",
            &flags->files,
            "FILE",
            "Traces of PyTorch's profiler, oneDNN's verbose logs, or benchdnn's lists and batch files; - is stdin",
            {},
            true},
           {"--kind", &flags->kind, "KIND", "What a bare list of benchdnn's holds", {kinds.begin(), kinds.end()}},
           {"--name", &flags->name, "TEXT", "The suite's name; by default that of the first file"}},
      .run = [flags] { return import_files(*flags); },
  };
}

}  // namespace tbench
