#include "suite/expand/workload_check.hpp"

#include <charconv>
#include <ranges>
#include <set>

#include "base/files.hpp"
#include "base/user_code.hpp"
#include "graph/op.hpp"
#include "suite/keys/limit_key.hpp"
#include "workloads/data_set.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench::suite {
namespace {

const Yaml* child(const Yaml& parent, std::string_view step) {
  size_t index = 0;
  const bool is_index = std::from_chars(step.data(), step.data() + step.size(), index).ec == std::errc();
  return is_index && index < parent.items.size() ? parent.items[index] : parent.find(step);
}

/// Follows a path such as `graph/nodes/3/kernel` as far as it was written.
void report(const KeyError& error, const ExpandedCase& expanded, Mistakes& mistakes) {
  std::vector<std::string_view> steps;
  for (const auto step : std::views::split(error.key, '/')) steps.emplace_back(step.begin(), step.end());
  const Setting* setting = steps.empty() ? nullptr : expanded.find(steps.front());
  if (!setting) return mistakes.add(expanded.sweep->place, error.key, error.what());
  const Yaml* node = setting->written;
  for (size_t i = 1; i < steps.size() && child(*node, steps[i]); ++i) node = child(*node, steps[i]);
  // A default or a flag serves many cases, so say which one it does not suit.
  const bool is_own = expanded.sweep->find(steps.front())->written_key.is_own();
  mistakes.add(node->place, steps.size() > 2 ? steps.back() : steps.front(),
               is_own ? error.what() : fmt::format("{} (in the case at {})", error.what(), expanded.made.origin));
}

void check_workload(const Params& params) {
  const int ranks = params.is_text("ranks") ? 1 : params.integer("ranks");
  const Workload workload = build_workload(params, ranks);
  if (params.has("data")) open_data_sets(workload, params);
}

void check_impl(const ExpandedCase& expanded) {
  const Params& params = expanded.made.params;
  if (params.text("impl") == "onnxruntime" && !has_onnx_model(params))
    throw KeyError("impl", "ONNX Runtime runs only a `model` that is an ONNX file; set it on those cases alone");
  if (runs_in_pytorch(params) && has_language_model(params))
    throw KeyError("impl",
                   "a language model runs only on tbench's kernels; time another engine as a `function` or `command`");
  if (runs_in_python(params) && (params.is_text("ranks") || params.integer("ranks") > 1))
    throw KeyError("ranks", "a case in Python runs as one process; start several with a `command`");
  const std::optional<UserFunction> kernel = function_in(params, "impl");
  if (!kernel) return;
  std::error_code absent;
  if (const auto size = std::filesystem::file_size(kernel->file, absent); !absent && size > kLargestFileBytes)
    throw KeyError("impl", "the library is past the limit of {} MB; strip it", kLargestFileBytes / 1'000'000);
  if (params.text("dtype") == "i8" && params.has("op") && find_op(params.text("op"))->multiplies)
    throw KeyError("impl",
                   "a kernel of your own cannot replace a product in int8, since it is not told the result's scale");
  if (expanded.sweep->table->kind != Kind::model) return;
  throw KeyError("impl",
                 "a kernel of your own can replace an op, expr or graph, but not a model; set it on those alone");
}

}  // namespace

void check_workloads(std::span<const ExpandedCase> expanded_cases, Mistakes& mistakes) {
  std::set<std::vector<const Setting*>> checked;
  for (const ExpandedCase& expanded : expanded_cases) {
    const KeyTable& table = *expanded.sweep->table;
    try {
      check_limit(expanded.made.params);
      check_best(expanded.made.params);
      check_count(expanded.made.params);
    } catch (const KeyError& error) {
      report(error, expanded, mistakes);
    }
    if (table.kind == Kind::command) continue;
    std::vector<const Setting*> shaping = expanded.settings;
    std::erase_if(shaping, [&](const Setting* setting) {
      const std::string_view key = setting->key->name;
      return table.find(key)->effect != Effect::graph &&
             !(table.subject == kOnnxSubject && (key == "impl" || key == "isa"));
    });
    try {
      check_impl(expanded);
      if (checked.insert(std::move(shaping)).second) check_workload(expanded.made.params);
    } catch (const KeyError& error) {
      report(error, expanded, mistakes);
    }
  }
}

}  // namespace tbench::suite
