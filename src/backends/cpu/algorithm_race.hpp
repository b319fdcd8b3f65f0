#pragma once

// Where several algorithms can do a group of nodes, they race once on this machine, and the winner is remembered.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/executable.hpp"

namespace tbench::cpu {

/// A group that several algorithms can do.
struct Contest {
  NodeId node;                               ///< its first
  std::vector<std::string_view> algorithms;  ///< the first choice leads
};

/// By problem: see `problem_of`.
using Contests = std::map<std::string, Contest>;
using Algorithms = std::map<std::string, std::string>;

/// Is the same for groups with the same ops and sizes, on the same instructions and threads.
std::string problem_of(const Graph& graph, std::span<const NodeId> group, std::span<const std::string_view> algorithms,
                       int threads);

/// A tiny kernel has nothing to gain, and a huge one would take too long.
bool is_worth_a_race(const Graph& graph, const Node& node, int threads);

/// What races on this machine have found.
const Algorithms& remembered_algorithms();

/// Lowers the whole graph, with these algorithms for these problems.
using LowerWith = std::function<CpuSchedule(const Algorithms&)>;

/// Times each rival in turns with the first choice, and remembers the winners. Returns whether any rival won.
bool race_algorithms(const Contests& contests, const LowerWith& lower);

/// From the seconds that both took in each round: the rival's time as a share of the first choice's, if it is surely
/// 10% faster.
std::optional<double> sure_gain(std::span<const double> first, std::span<const double> rival);

}  // namespace tbench::cpu
