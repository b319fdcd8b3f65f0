#include "backends/cpu/algorithm_race.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "graph/op.hpp"
#include "machine/limits.hpp"
#include "machine/machine_cache.hpp"

namespace tbench::cpu {
namespace {

constexpr double kMargin = 1.1;

/// Raise the number when the kernels change enough to change the winners.
std::string cache_name() { return "algorithms-1-onednn-" + onednn_version(); }

Algorithms read_algorithms() {
  Algorithms all;
  const Json entry = read_cached_json(cache_name());
  for (const auto& [problem, algorithm] : entry.items()) {
    if (entry.is_object() && algorithm.is_string()) all[problem] = algorithm;
  }
  return all;
}

Algorithms& known_algorithms() {
  static Algorithms all = read_algorithms();
  return all;
}

void remember(const Algorithms& winners) {
  Algorithms& all = known_algorithms() = read_algorithms();  // another run may have added to them
  all.insert(winners.begin(), winners.end());
  write_cached(cache_name(), Json(all));
}

/// The kernels of some groups alone, on zeros. One after the other, they push each other's weights out of the caches as
/// a network's layers do.
class Sample {
 public:
  Sample(CpuSchedule whole, const std::vector<NodeId>& nodes) : seconds(nodes.size()) {
    CpuSchedule part{.blocks = std::move(whole.blocks)};
    std::set<BlockId> used;
    for (size_t first = 0, last = 0; last < whole.stages.size(); ++last) {
      if (whole.stages[last].step.nodes.empty()) continue;  // a reorder counts for the group that it serves
      const auto place = std::ranges::find(nodes, whole.stages[last].step.nodes[0]);
      for (; first <= last; ++first) {
        if (place == nodes.end()) continue;
        owners_.push_back(place - nodes.begin());
        const BlockUse& use = part.stages.emplace_back(std::move(whole.stages[first])).use;
        used.insert(use.reads.begin(), use.reads.end());
      }
    }
    std::ranges::copy_if(whole.loads, std::back_inserter(part.loads),
                         [&](const CpuSchedule::Load& load) { return used.contains(load.view.block); });
    executable = make_executable(no_graph_, std::move(part), {});
  }

  /// Leaves out the nodes that are not `in_race`.
  double run(const std::vector<bool>& in_race, bool records) {
    for (size_t place = 0; records && place < seconds.size(); ++place) {
      if (in_race[place]) seconds[place].push_back(0);
    }
    double total = 0;
    for (size_t step = 0; step < owners_.size(); ++step) {
      if (!in_race[owners_[step]]) continue;
      const double taken = executable->stepper()->run_step(step);
      if (records) seconds[owners_[step]].back() += taken;
      total += taken;
    }
    return total;
  }

  std::vector<std::vector<double>> seconds;  ///< by node and round
  std::unique_ptr<Executable> executable;

 private:
  Graph no_graph_;
  std::vector<size_t> owners_;  ///< by step: the place of its node
};

bool has_lost(std::span<const double> first, std::span<const double> rival) {
  int lost = 0;
  for (size_t round = 0; round < first.size(); ++round) lost += rival[round] * kMargin > first[round];
  return lost > 1;
}

/// False if there is no room for both.
bool run_in_turns(Sample& first, Sample& rival) {
  constexpr int kRounds = 5;
  constexpr double kFitsInCaches = 0.005;  // seconds; so short a sample would be timed with its caches warm
  const int64_t bytes = first.executable->plan().host_bytes + rival.executable->plan().host_bytes;
  if (bytes > available_memory().value_or(INT64_MAX) / 2) return false;
  for (Sample* side : {&first, &rival}) side->executable->allocate();
  std::vector<bool> in_race(first.seconds.size(), true);
  const bool warms_up = std::min(first.run(in_race, false), rival.run(in_race, false)) < kFitsInCaches;
  for (int round = 0; round < kRounds; ++round) {
    for (Sample* side : {&first, &rival}) {
      if (warms_up) side->run(in_race, false);
      side->run(in_race, true);
    }
    for (size_t place = 0; place < in_race.size(); ++place)
      in_race[place] = !has_lost(first.seconds[place], rival.seconds[place]);
  }
  return true;
}

}  // namespace

std::string problem_of(const Graph& graph, std::span<const NodeId> group, std::span<const std::string_view> algorithms,
                       int threads) {
  const Node& head = graph.nodes[group[0]];
  std::vector<std::string> words;
  for (const NodeId member : group) words.emplace_back(graph.nodes[member].op->name);
  for (const TensorId input : head.inputs) {
    const bool may_be_packed = graph.tensors[input].role == Role::weight && graph.pass != Pass::train;
    words.push_back(shape_text(graph.tensors[input].shape) + (may_be_packed ? "w" : ""));
  }
  return fmt::format("{} {} {} {} threads {}: {}", fmt::join(words, " "), head.params.json().dump(),
                     simd::current_isa(), static_cast<unsigned>(dnnl::get_effective_cpu_isa()), threads,
                     fmt::join(algorithms, " "));
}

bool is_worth_a_race(const Graph& graph, const Node& node, int threads) {
  constexpr double kFewestFlops = 2e6, kMostFlopsForThread = 2e10;
  constexpr int64_t kMostBytes = 128 << 20;
  int64_t bytes = graph.output(node).bytes();
  for (const TensorId input : node.inputs) bytes += graph.tensors[input].bytes();
  const double flops = flops_of(graph, node);
  return node.timed && flops >= kFewestFlops && flops <= kMostFlopsForThread * threads && bytes <= kMostBytes;
}

const Algorithms& remembered_algorithms() { return known_algorithms(); }

std::optional<double> sure_gain(std::span<const double> first, std::span<const double> rival) {
  const double share = std::ranges::min(rival) / std::ranges::min(first);
  return !has_lost(first, rival) && share * kMargin <= 1 ? std::optional(share) : std::nullopt;
}

bool race_algorithms(const Contests& contests, const LowerWith& lower) {
  Algorithms winners;
  std::map<std::string, double> gains;
  for (size_t rank = 1;; ++rank) {
    Algorithms rivals;
    std::vector<NodeId> nodes;
    for (const auto& [problem, contest] : contests) {
      if (rank >= contest.algorithms.size()) continue;
      rivals[problem] = contest.algorithms[rank];
      nodes.push_back(contest.node);
    }
    if (nodes.empty()) break;
    Sample first(lower({}), nodes);
    Sample rival(lower(rivals), nodes);
    if (!run_in_turns(first, rival)) return false;
    for (size_t place = 0; const auto& [problem, algorithm] : rivals) {
      winners.try_emplace(problem, contests.at(problem).algorithms[0]);
      const std::optional<double> gain = sure_gain(first.seconds[place], rival.seconds[place]);
      ++place;
      if (!gain || (gains.contains(problem) && gains[problem] < *gain)) continue;
      gains[problem] = *gain;
      winners[problem] = algorithm;
    }
  }
  remember(winners);
  return !gains.empty();
}

}  // namespace tbench::cpu
