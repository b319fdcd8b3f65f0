#include "report/page/sweeps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/case_id.hpp"

namespace tbench {
namespace {

using Cases = std::vector<const Result*>;
using Words = std::vector<std::string>;

/// The `key=value` parts of an id.
Words settings_of(std::string_view id) {
  Words settings;
  for (const auto part : std::views::split(id, '/') | std::views::drop(1))
    settings.emplace_back(part.begin(), part.end());
  return settings;
}

/// A number, or a shape's count of elements.
std::optional<double> size_in(const Result& result, const std::string& key) {
  const auto found = result.params.json().find(key);
  if (found == result.params.json().end() || key == "axes" || key == "cpus") return std::nullopt;
  if (found->is_number()) return found->get<double>();
  if (!found->is_array()) return std::nullopt;
  double product = 1;
  for (const Json& size : *found) {
    if (!size.is_number()) return std::nullopt;
    product *= size.get<double>();
  }
  return product;
}

/// Leaves in each label only the settings that some other curve lacks.
void shorten_labels(std::vector<Curve>& curves) {
  std::map<std::string, size_t> counts;
  for (const Curve& curve : curves) {
    for (const std::string& setting : settings_of(curve.label)) ++counts[setting];
  }
  for (Curve& curve : curves) {
    Words settings = settings_of(curve.label);
    std::erase_if(settings, [&](const std::string& setting) { return counts[setting] == curves.size(); });
    curve.label = fmt::format("{}", fmt::join(settings, " "));
  }
}

std::vector<Curve> curves_across(const Cases& cases, const Words& keys, auto&& position) {
  std::map<std::string, Curve> by_rest;
  for (const Result* result : cases) {
    const std::optional<double> at = position(*result);
    if (!at) continue;
    const std::optional<std::string>& host = result->execution.host;
    by_rest[id_without(result->id, keys) + (host ? "/host=" + *host : "")].points.emplace_back(*at, result);
  }
  std::vector<Curve> curves;
  for (auto& [rest, curve] : by_rest) {
    std::ranges::sort(curve.points);
    if (curve.points.front().first < curve.points.back().first) curves.push_back({rest, std::move(curve.points)});
  }
  shorten_labels(curves);
  return curves;
}

void add_sweeps(std::vector<Sweep>& sweeps, const std::string& subject, const Cases& cases) {
  std::map<std::string, bool> is_shape;
  for (const Result* result : cases) {
    for (const std::string& setting : settings_of(result->id)) {
      const std::string key = setting.substr(0, setting.find('='));
      if (!is_shape.contains(key) && size_in(*result, key)) is_shape[key] = result->params.json()[key].is_array();
    }
  }
  Words sizes;
  bool has_size_curves = false;
  for (const auto& [key, shape] : is_shape) {
    std::vector<Curve> curves = curves_across(cases, {key}, [&](const Result& result) { return size_in(result, key); });
    if (key != "threads" && key != "ranks") {
      sizes.push_back(key);
      has_size_curves |= !curves.empty();
    }
    if (!curves.empty()) sweeps.push_back({subject, shape ? key + " (elements)" : key, std::move(curves)});
  }
  if (has_size_curves) return;
  std::vector<Curve> curves = curves_across(cases, sizes, [](const Result& result) { return result.work.flops; });
  if (!curves.empty()) sweeps.push_back({subject, "FLOPs", std::move(curves)});
}

}  // namespace

std::vector<Sweep> sweeps_of(const Results& results) {
  std::map<std::string, Cases> by_subject;
  for (const Result& result : results.cases) {
    if (was_measured(result)) by_subject[result.id.substr(0, result.id.find_first_of("/#"))].push_back(&result);
  }
  std::vector<Sweep> sweeps;
  for (const auto& [subject, cases] : by_subject) add_sweeps(sweeps, subject, cases);
  return sweeps;
}

}  // namespace tbench
