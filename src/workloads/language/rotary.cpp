#include "workloads/language/rotary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tbench::language {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// Each scaling slows some of the frequencies by its factor. This gives how far it does so for one pair, from 0 to 1.
using Slowing = std::function<double(int64_t pair, double frequency)>;

/// By how often a pair turns within the context of the first training.
Slowing llama3_slowing(const ConfigFields& rope, double original) {
  return [=, low = rope.number("low_freq_factor"), high = rope.number("high_freq_factor")](int64_t, double frequency) {
    const double turns = original * frequency / kTurn;
    return turns >= high ? 0 : (turns <= low ? 1 : (high - turns) / (high - low));
  };
}

Slowing yarn_slowing(const ConfigFields& rope, double original, double theta, int64_t head_dim) {
  const auto pair_that_turns = [&](double turns) {
    return head_dim * std::log(original / (turns * kTurn)) / (2 * std::log(theta));
  };
  double first = pair_that_turns(rope.number("beta_fast", 32));
  double last = pair_that_turns(rope.number("beta_slow", 1));
  if (rope.flag("truncate", true)) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, head_dim - 1.0);
  return [=](int64_t pair, double) {
    return std::clamp((pair - first) / (last == first ? 1e-3 : last - first), 0.0, 1.0);
  };
}

double yarn_factor(const ConfigFields& rope, double factor) {
  const auto gain = [&](double weight) { return factor > 1 ? 1 + 0.1 * weight * std::log(factor) : 1; };
  const bool has_both = rope.has("mscale") && rope.has("mscale_all_dim");
  return rope.number("attention_factor",
                     has_both ? gain(rope.number("mscale")) / gain(rope.number("mscale_all_dim")) : gain(1));
}

}  // namespace

void read_rotary_positions(const ConfigFields& file, double usual_theta, int64_t length, Config& config) {
  static const nlohmann::json none = nlohmann::json::object();
  const char* key = file.has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  const ConfigFields rope(file.has(key) ? file[key] : none);
  if (file.has(key) && (!file[key].is_object() || std::ranges::any_of(file[key], &nlohmann::json::is_structured)))
    throw UsageError("tbench does not implement its `{}`, which is no mapping of single values", key);
  if (rope.number("partial_rotary_factor", file.number("partial_rotary_factor", 1)) != 1)
    throw UsageError("tbench does not implement a `partial_rotary_factor` other than 1");
  if (file.flag("rope_interleaved", false)) throw UsageError("tbench does not implement `rope_interleaved`");
  if (config.head_dim % 2 != 0) throw UsageError("its heads have {} elements, which make no pairs", config.head_dim);

  const std::string type = rope.text("rope_type", rope.text("type", "default"));
  const double theta = rope.number("rope_theta", file.number("rope_theta", usual_theta));
  const auto original = [&] {
    const char* own = "original_max_position_embeddings";
    if (file.has(own)) return file.number(own);
    return rope.has(own) ? rope.number(own) : file.number("max_position_embeddings");
  };
  const bool is_plain = type == "default" || (type == "dynamic" && length <= file.number("max_position_embeddings"));
  Slowing slowing = [=](int64_t, double) { return is_plain ? 0 : 1; };
  if (type == "llama3") {
    slowing = llama3_slowing(rope, original());
  } else if (type == "yarn") {
    slowing = yarn_slowing(rope, original(), theta, config.head_dim);
    config.rotary_factor = yarn_factor(rope, rope.number("factor"));
  } else if (!is_plain && type != "linear") {
    throw UsageError("tbench does not implement the rotary scaling '{:.40}'{}", type,
                     type == "dynamic" ? " past `max_position_embeddings`" : "");
  }
  const double factor = is_plain ? 1 : rope.number("factor");
  for (int64_t pair = 0; pair < config.head_dim / 2; ++pair) {
    const double frequency = std::pow(theta, -2.0 * pair / config.head_dim);
    config.frequencies.push_back(std::lerp(frequency, frequency / factor, slowing(pair, frequency)));
  }
}

}  // namespace tbench::language
