#include "cli/options/selection.hpp"

#include "base/error.hpp"

namespace tbench {

std::vector<Option> selection_options(SelectionFlags& flags) {
  return {
      {"SUITE", &flags.suites, "SUITE", "Suite files, names of shipped suites such as quick, or ONNX models"},
      {"--case", &flags.cases, "YAML", "A case written inline, such as '{op: relu, shape: 1024x1024}'"},
      {"--filter", &flags.filters, "GLOB", "Keep only the cases whose name or id matches"},
      {"--set", &flags.sets, "KEY=VALUE",
       "Override a key, or one entry such as env.BATCH, in every case that takes it"},
      {"--device", &flags.device, "DEVICE", "Short for --set device=DEVICE: cpu, cuda, cuda:N, cuda:each or auto"},
      {"--repeats", &flags.repeats, "N", "Short for --set repeats=N"},
      {"--max-error", &flags.max_error, "PCT", "Short for --set max_error=PCT, such as 5% or off"},
  };
}

Selection selection_from(const SelectionFlags& flags) {
  Selection selection{flags.suites, flags.cases, flags.filters};
  for (const std::string& assignment : flags.sets) {
    const size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("--set takes KEY=VALUE, such as --set threads=1, and not {:?}", assignment);
    }
    const std::string key = assignment.substr(0, equals);
    selection.overrides.push_back({key, assignment.substr(equals + 1), "--set " + key});
  }
  const auto add_shorthand = [&](const std::string& flag, const std::string& key, const auto& value) {
    if (!value) return;
    for (const std::string& assignment : flags.sets) {
      if (assignment.starts_with(key + "=") && assignment != key + "=" + *value)
        throw UsageError("{} {} contradicts --set {}; give one of them", flag, *value, assignment);
    }
    selection.overrides.push_back({key, *value, flag});
  };
  add_shorthand("--device", "device", flags.device);
  add_shorthand("--repeats", "repeats", flags.repeats);
  add_shorthand("--max-error", "max_error", flags.max_error);
  return selection;
}

}  // namespace tbench
