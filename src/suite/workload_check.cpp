#include "suite/workload_check.hpp"

#include <charconv>
#include <ranges>
#include <set>

#include "base/files.hpp"
#include "suite/limit_key.hpp"
#include "workloads/data_set.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

const Yaml* child(const Yaml& parent, std::string_view step) {
  size_t index = 0;
  const bool is_index = std::from_chars(step.data(), step.data() + step.size(), index).ec == std::errc();
  return is_index && index < parent.items.size() ? parent.items[index] : parent.find(step);
}

/// Follows a path such as `graph/nodes/3/kernel` as far as it was written.
void report(const KeyError& error, const Draft& draft, Mistakes& mistakes) {
  std::vector<std::string_view> steps;
  for (const auto step : std::views::split(error.key, '/')) steps.emplace_back(step.begin(), step.end());
  const Setting* setting = steps.empty() ? nullptr : draft.find(steps.front());
  if (!setting) return mistakes.add(draft.grid->place, error.key, error.what());
  const Yaml* node = setting->written;
  for (size_t i = 1; i < steps.size() && child(*node, steps[i]); ++i) node = child(*node, steps[i]);
  // A default or a flag serves many cases, so say which one it does not suit.
  const bool is_own = draft.grid->find(steps.front())->given.is_own();
  mistakes.add(node->place, steps.size() > 2 ? steps.back() : steps.front(),
               is_own ? error.what() : fmt::format("{} (in the case at {})", error.what(), draft.made.origin));
}

void check_workload(const Params& params) {
  const int ranks = params.is_text("ranks") ? 1 : params.integer("ranks");
  const Workload workload = build_workload(params, ranks);
  if (params.has("data")) open_data_sets(workload, params);
}

void check_impl(const Draft& draft) {
  const Kind kind = draft.grid->table->kind;
  const std::string impl = draft.made.params.text("impl");
  const size_t colon = impl.rfind(':');
  if (colon == std::string::npos) return;
  std::error_code absent;
  if (const auto size = std::filesystem::file_size(impl.substr(0, colon), absent); !absent && size > kLargestFileBytes)
    throw KeyError("impl", "the library is past the limit of {} MB; strip it", kLargestFileBytes / 1'000'000);
  if (kind == Kind::op || kind == Kind::expr) return;
  throw KeyError("impl",
                 "a kernel of your own stands for one op or expr, and not for a {}; set it on those cases alone",
                 kind_key(kind).name);
}

}  // namespace

void check_workloads(std::span<const Draft> drafts, Mistakes& mistakes) {
  std::set<std::vector<const Setting*>> checked;
  for (const Draft& draft : drafts) {
    const KeyTable& table = *draft.grid->table;
    try {
      check_limit(draft.made.params);
    } catch (const KeyError& error) {
      report(error, draft, mistakes);
    }
    if (table.kind == Kind::command) continue;
    std::vector<const Setting*> shaping = draft.settings;
    std::erase_if(shaping,
                  [&](const Setting* setting) { return table.find(setting->key->name)->effect != Effect::graph; });
    try {
      check_impl(draft);
      if (checked.insert(std::move(shaping)).second) check_workload(draft.made.params);
    } catch (const KeyError& error) {
      report(error, draft, mistakes);
    }
  }
}

}  // namespace tbench::suite
