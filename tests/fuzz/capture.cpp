// Logs, traces and lists of problems. Whatever is imported must be a suite that loads.
#include "capture/capture.hpp"

#include <sstream>

#include "base/error.hpp"
#include "suite/suite.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace tbench;
  const std::string text(data, size);
  std::stringbuf content(text);
  capture::Inventory inventory;
  try {
    const auto no_file = [](const std::filesystem::path&) -> std::string { throw UsageError("there is no such file"); };
    capture::read_recording({"input", content, text}, "conv", no_file, inventory);
  } catch (const UsageError&) {
    return 0;
  }
  std::istringstream lines(inventory.suite_text("input", {}));
  Selection selection;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  - ")) selection.cases.push_back(line.substr(4));
  }
  if (inventory.has_cases()) load_suite(selection);
  return 0;
}
