#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/total.hpp"
#include "results/units.hpp"
#include "results/value_for_money.hpp"

namespace tbench {
namespace {

Cell money_cell(double amount, Tone tone = Tone::plain) { return {number_text(amount, 3), tone, amount}; }

Cell offer_ratio_cell(const Speedup& ratio, Tone tone) {
  return ratio.low == ratio.high ? Cell{ratio_text(ratio.ratio), tone, ratio.ratio} : speedup_cell(ratio, tone);
}

}  // namespace

Section offers_section(const Comparison& comparison) {
  const Recommendation recommendation = recommendation_of(comparison);
  const bool has_total = !totals_of(*comparison.base).empty();
  Table table{
      .columns = {
          {"run"},
          {"price an hour", true},
          {"time", true},
          {"speed", true,
           has_total ? "" : "geometric mean of the cases; give them a `count` to weight them as your work does"},
          {"cost of a million", true, "of doing the whole work a million times, in the currency of the prices"},
          {"work for the money", true}}};
  for (const Offer& offer : recommendation.offers) {
    const Tone tone = offer.label == recommendation.best ? Tone::good : Tone::plain;
    const Cell other_work{"other work", Tone::doubtful};
    table.rows.push_back({{{offer.label, tone},
                           {fmt::format("{:g}", offer.price)},
                           offer.time ? Cell{value_text(*offer.time, "us")} : Cell{},
                           offer.comparable ? offer_ratio_cell(offer.speedup, Tone::plain) : other_work,
                           offer.cost ? money_cell(*offer.cost * 1e6) : Cell{},
                           offer.comparable ? offer_ratio_cell(offer.value, tone) : Cell{}}});
  }
  drop_empty_columns(table);
  Section section{Topic::answer, "For the money", std::move(table)};
  // The verdict is then the gate's.
  if (comparison.options.gated) section.notes.push_back({{"advice", Tone::strong}, "", recommendation.text});
  return section;
}

Section costs_section(const Comparison& comparison) {
  Table table{.columns = {{"case"}, {"a million"}, {comparison.base_label, true}}};
  std::multimap<std::pair<const Result*, size_t>, const Result*> matches;
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    table.columns.push_back({comparison.runs[run].label, true});
    for (const CaseComparison& compared : comparison.runs[run].cases)
      matches.emplace(std::pair(compared.before, run), compared.after);
  }
  const CaseNames names(*comparison.base);
  for (const Result& before : comparison.base->cases) {
    const std::optional<ItemCost> cost = item_cost(&before, comparison.prices[0]);
    // The total stands for the ops that make it up.
    if (!cost || (before.params.has("count") && cost->item == "iterations")) continue;
    Row& row = table.rows.emplace_back(Row{{{names.title(before)}, {cost->item}, money_cell(cost->per_million)}});
    row.cases = {&before};
    for (size_t run = 0; run < comparison.runs.size(); ++run) {
      std::optional<double> least;
      for (auto [match, end] = matches.equal_range({&before, run}); match != end; ++match) {
        const std::optional<ItemCost> other = item_cost(match->second, comparison.prices[run + 1]);
        if (!other || other->item != cost->item) continue;
        least = std::min(other->per_million, least.value_or(other->per_million));
        row.cases.push_back(match->second);
      }
      row.cells.push_back(least ? money_cell(*least) : Cell{});
    }
  }
  return {Topic::versus, "The cost of each case", std::move(table)};
}

}  // namespace tbench
