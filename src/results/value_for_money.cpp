#include "results/value_for_money.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "results/total.hpp"
#include "results/units.hpp"
#include "stats/between_runs.hpp"

namespace tbench {
namespace {

constexpr double kSecondsInAnHour = 3600;

/// Of the cases that are speeds, and not sizes or shares.
Offer offer_by_geomean(const RunComparison& run) {
  Offer offer{.label = run.label};
  std::vector<double> ratios, lows, highs;
  for (const CaseComparison& compared : run.cases) {
    const bool is_speed = item_cost(compared.before, 1) || item_cost(compared.after, 1);
    if (!is_speed || compared.verdict == Verdict::excluded) continue;
    offer.comparable &= compared.speedup.has_value();
    if (!compared.speedup) continue;
    ratios.push_back(compared.speedup->ratio);
    lows.push_back(compared.speedup->low);
    highs.push_back(compared.speedup->high);
  }
  offer.comparable &= !ratios.empty();
  if (!ratios.empty()) offer.speedup = {geometric_mean(ratios), geometric_mean(lows), geometric_mean(highs)};
  return offer;
}

std::string titled(const std::string& label, const Total& total) {
  return total.title().empty() ? label : fmt::format("{} ({})", label, total.title());
}

/// Each speed-up is over the base's first total, so that any two offers compare.
std::vector<Offer> offers_by_total(const Comparison& comparison) {
  const bool base_has_several = totals_of(*comparison.base).size() > 1;
  std::vector<Offer> of_base, offers;
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    const std::vector<Total> totals = totals_of(comparison.runs[run]);
    if (totals.empty()) offers.push_back({.label = comparison.runs[run].label, .comparable = false, .file = run + 1});
    for (const Total& total : totals) {
      Offer& offer = offers.emplace_back(
          Offer{.label = titled(comparison.runs[run].label, total), .comparable = false, .file = run + 1});
      if (!total.speedup || !total.left_out.empty()) continue;
      const std::string label = base_has_several ? titled(comparison.base_label, total) : comparison.base_label;
      auto base = std::ranges::find(of_base, label, &Offer::label);
      if (base == of_base.end()) {
        const double ratio = of_base.empty() ? 1 : *of_base.front().time / *total.base_time;
        base = of_base.insert(base, {.label = label, .speedup = {ratio, ratio, ratio}, .time = total.base_time});
      }
      if (base->time != total.base_time) continue;  // it has other counts than an earlier run
      const double ratio = base->speedup.ratio;
      offer.speedup = {ratio * total.speedup->ratio, ratio * total.speedup->low, ratio * total.speedup->high};
      offer.time = total.time;
      offer.comparable = true;
    }
  }
  if (of_base.empty()) of_base.push_back({.label = comparison.base_label});
  offers.insert(offers.begin(), of_base.begin(), of_base.end());
  return offers;
}

std::vector<Offer> offers_of(const Comparison& comparison) {
  if (std::ranges::any_of(comparison.runs, [](const RunComparison& run) { return !totals_of(run).empty(); }))
    return offers_by_total(comparison);
  std::vector<Offer> offers{{.label = comparison.base_label}};
  for (const RunComparison& run : comparison.runs) {
    Offer offer = offer_by_geomean(run);
    offer.file = offers.size();
    offers.push_back(std::move(offer));
  }
  return offers;
}

const Results& results_of(const Comparison& comparison, const Offer& offer) {
  return offer.file == 0 ? *comparison.base : *comparison.runs[offer.file - 1].results;
}

/// A machine that cannot do all of the work is no bargain, and sums of different cases do not compare.
std::optional<std::string> why_no_advice(const Comparison& comparison, std::span<const Offer> offers) {
  for (const Offer& offer : offers) {
    if (!results_of(comparison, offer).complete)
      return fmt::format("{} is from a run that was stopped; finish it with --resume", offer.label);
  }
  if (offers.back().comparable) return std::nullopt;
  return fmt::format(
      "{} did not measure the same cases, with the same counts, as the others; run it again, or leave those cases out",
      offers.back().label);
}

std::string advice(const Offer& first, const Offer& second, bool is_sure) {
  const std::string trade =
      fmt::format("{} the speed at {} the price", ratio_text(first.speedup.ratio / second.speedup.ratio),
                  ratio_text(first.price / second.price));
  const auto saving = [](double own, double other) { return percent_text(1 - other / own, 0); };
  const std::string gain = fmt::format(
      "{} less money than {} ({} to {}), with {}", saving(first.value.ratio, second.value.ratio), second.label,
      saving(first.value.low, second.value.high), saving(first.value.high, second.value.low), trade);
  if (is_sure) return fmt::format("choose {}. It does this work for {}", first.label, gain);
  return fmt::format("{} seems to do this work for {}, but noise could explain that saving", first.label, gain);
}

}  // namespace

Recommendation recommendation_of(const Comparison& comparison) {
  Recommendation result{offers_of(comparison)};
  std::vector<Offer>& offers = result.offers;
  for (Offer& offer : offers) {
    offer.price = comparison.prices[offer.file];
    if (offer.time) offer.cost = *offer.time * 1e-6 / kSecondsInAnHour * offer.price;
    const double cheaper = comparison.prices[0] / offer.price;
    offer.value = {offer.speedup.ratio * cheaper, offer.speedup.low * cheaper, offer.speedup.high * cheaper};
  }
  std::ranges::stable_sort(offers, std::greater(),
                           [](const Offer& offer) { return std::pair(offer.comparable, offer.value.ratio); });
  if (const std::optional<std::string> why = why_no_advice(comparison, offers)) {
    result.text = *why;
    return result;
  }
  const Offer& first = offers.front();
  const auto is_rival = [&](const Offer& offer) { return offer.file != first.file; };
  const auto close_rival = std::ranges::find_if(
      offers, [&](const Offer& offer) { return is_rival(offer) && offer.value.high >= first.value.low; });
  if (close_rival == offers.end()) result.best = first.label;
  result.text =
      advice(first, result.best ? *std::ranges::find_if(offers, is_rival) : *close_rival, result.best.has_value());
  const auto is_broken = [](const Result& one) { return one.status == Status::wrong || one.status == Status::error; };
  if (const auto broken = std::ranges::count_if(results_of(comparison, first).cases, is_broken); broken > 0)
    result.text += fmt::format(". Outside this work, it has {} wrong or in error", count_text(broken, "case"));
  return result;
}

std::optional<ItemCost> item_cost(const Result* result, double price) {
  if (result == nullptr || !was_measured(*result)) return std::nullopt;
  const auto at_rate = [&](std::string item, double rate) {
    return ItemCost{std::move(item), 1e6 / rate / kSecondsInAnHour * price};
  };
  for (const std::string_view ending : {"/sec", "/s", "/second"}) {
    if (result->unit.ends_with(ending))
      return at_rate(result->unit.substr(0, result->unit.size() - ending.size()), *result->average);
  }
  const std::optional<double> seconds = seconds_per_iteration(*result);
  if (!seconds) return std::nullopt;
  if (result->work.batch > 0) return at_rate("items", static_cast<double>(*result->work.batch) / *seconds);
  return at_rate(result->params.has("command") ? "runs" : "iterations", 1 / *seconds);
}

}  // namespace tbench
