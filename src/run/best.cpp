#include "run/best.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "results/verdict_limit.hpp"

namespace tbench {
namespace {

using Rows = std::vector<Result*>;
/// How much one iteration gets done; 0 if this measure does not apply.
using Amount = double (*)(const Work&);

double items_done(const Work& work) { return work.items.value_or(work.batch.value_or(0)); }
double flops_done(const Work& work) { return work.flops.value_or(0); }

double elements_done(const Work& work) {
  double elements = 0;
  for (const Shape& shape : work.output_shapes) elements += element_count(shape);
  return elements;
}

/// The first measure that all rows have. Null for `best: time`, and for commands, whose metric is their rate.
Amount amount_for(const Rows& rows) {
  if (rows.front()->params.text("best") != "throughput") return nullptr;
  for (const Amount amount : {items_done, flops_done, elements_done}) {
    if (std::ranges::all_of(rows, [&](const Result* row) { return amount(row->work) > 0; })) return amount;
  }
  return nullptr;
}

/// Higher is better.
double merit_of(const Result& row, Amount amount) {
  const std::optional<double> seconds = seconds_per_iteration(row);
  if (!seconds) return row.better == Better::higher ? *row.average : 1 / *row.average;
  return (amount != nullptr ? amount(row.work) * std::max<size_t>(row.execution.ranks.size(), 1) : 1) / *seconds;
}

/// For each result, those with values from the same runs, itself included.
using Figures = std::function<const Rows&(const Result*)>;

void choose_among(const Rows& rows, const Figures& figures_of) {
  const auto is_within = [](const Result* figure) { return was_measured(*figure) && is_within_limit(*figure); };
  Rows fit;
  std::ranges::copy_if(rows, std::back_inserter(fit), [&](const Result* row) {
    return std::ranges::all_of(figures_of(row), [&](const Result* figure) {
      return is_within(figure) || (figure != row && !figure->params.has("limit"));
    });
  });
  const bool has_hope = !fit.empty() || std::ranges::count(rows, Status::noisy, &Result::status) > 0;
  for (Result* row : rows) {
    row->best = false;
    for (Result* figure : figures_of(row)) {
      // A resumed run may add rows to a sweep whose others had all failed.
      const bool is_over =
          figure->status == Status::excluded || (figure->status == Status::fail && figure->gate == Gate::limit);
      if (is_over) figure->status = has_hope ? Status::excluded : Status::fail;
    }
  }
  std::erase_if(fit, [](const Result* row) { return row->gate == Gate::deviation; });
  if (fit.empty()) return;
  const Amount amount = amount_for(fit);
  std::ranges::max(fit, {}, [&](const Result* row) { return merit_of(*row, amount); })->best = true;
}

}  // namespace

void choose_best(std::span<Result> results, std::span<const Case> cases) {
  using Entry = std::pair<size_t, std::string>;  // with the name of a command's figure
  std::map<std::string_view, const Case*> by_id;
  for (const Case& one : cases) by_id[one.id] = &one;
  const auto runs_of = [&](const Result* result) {
    const Case& one = *by_id.at(result->id);
    return std::tuple(one.entry, one.figure ? one.figure->runs : one.id, result->execution.host);
  };
  std::map<decltype(runs_of(nullptr)), Rows> figures;
  std::map<std::tuple<Entry, std::string, std::optional<std::string>>, Rows> sweeps;
  for (Result& result : results) {
    if (!by_id.contains(result.id)) continue;
    figures[runs_of(&result)].push_back(&result);
    if (!result.params.has("best")) continue;
    const Case& one = *by_id.at(result.id);
    const Entry entry{one.entry, one.figure ? one.figure->name : ""};
    sweeps[{entry, result.params.text("best"), result.execution.host}].push_back(&result);
  }
  for (const auto& [which, rows] : sweeps)
    choose_among(rows, [&](const Result* row) -> const Rows& { return figures.at(runs_of(row)); });
}

}  // namespace tbench
