#pragma once

#include "workloads/language/config.hpp"
#include "workloads/language/config_fields.hpp"

namespace tbench::language {

/// Sets `frequencies` and `rotary_factor`, with the scaling that the file asks for. `head_dim` must be set.
void read_rotary_positions(const ConfigFields& file, double usual_theta, int64_t length, Config& config);

}  // namespace tbench::language
