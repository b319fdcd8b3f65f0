#pragma once

#include <span>

#include "stats/measurement.hpp"

namespace tbench {

/// Factors, each at least 1, by which the machine alone can have lengthened a time.
struct Disturbance {
  double lost_cpu = 1;
  double crowding = 1;
  double shared_core = 1;
  double unseen = 1;
  double clock = 1;
  double memory = 1;
  double memory_jitter = 1;
  double shared_gpu = 1;

  double total() const {
    return lost_cpu * crowding * shared_core * unseen * clock * memory * memory_jitter * shared_gpu;
  }
};

/// The share by which the passes over memory took longer; 0 if they did not.
double memory_slowdown(const Evidence& slower, const Evidence& faster);

/// How much longer the same work can have taken under `slower` than under `faster`. They may be of different runs.
Disturbance disturbance_between(const Evidence& slower, const Evidence& faster);

/// A reading that one of them lacks is absent.
Evidence mean_evidence(std::span<const Evidence> all);
/// Of ranks that wait for one another: the worst of each reading.
Evidence worst_evidence(std::span<const Evidence> all);

}  // namespace tbench
