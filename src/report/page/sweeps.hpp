#pragma once

#include <string>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// Cases that differ in one number.
struct Curve {
  std::string label;                                     ///< what sets it apart from the sweep's other curves
  std::vector<std::pair<double, const Result*>> points;  ///< by rising number
};

struct Sweep {
  std::string subject;  ///< the op or model
  std::string axis;     ///< such as "m" or "shape (elements)"
  std::vector<Curve> curves;
};

/// Every key along which measured cases form a curve. Keys that vary together form one along the FLOPs.
std::vector<Sweep> sweeps_of(const Results& results);

}  // namespace tbench
