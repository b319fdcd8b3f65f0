#pragma once

#include <string>
#include <vector>

#include "base/host_tensor.hpp"

namespace tbench {

struct NamedTensor {
  std::string name;
  HostTensor values;
};

using NamedTensors = std::vector<NamedTensor>;

}  // namespace tbench
