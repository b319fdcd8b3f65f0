#pragma once

// The key `accept`: one verdict for each host, from its cases.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"

namespace tbench {

enum class Decision { accepted, undecided, rejected };
std::span<const std::string_view> enum_names(Decision);

/// How the reason starts when a host has less than a case asks for.
constexpr std::string_view kUnmetRequirement = "`require` asks for";

struct Acceptance {
  std::string host;
  Decision decision = Decision::undecided;
  std::string reason;
  std::string cpu;
  std::optional<double> cores, memory;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("verdict", self.decision);
    field("reason", self.reason);
    field("cpu", self.cpu);
    field("cores", self.cores);
    field("memory", self.memory);
  }
};

/// The rejected first. None if no case has `accept`. `standard` is the baseline, if any, and `ignore` as for a
/// comparison.
std::vector<Acceptance> acceptance_of(const Results& results, const Results* standard = nullptr,
                                      std::span<const std::string> ignore = {});

}  // namespace tbench
