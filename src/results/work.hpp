#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shape.hpp"

namespace tbench {

struct CheckReport {
  std::string status = "off";  ///< "ok", "wrong", "off", or "unchecked" where there was nothing to compare with
  /// The share of elements that were compared: 1, unless an earlier release took a sample.
  std::optional<double> compared;
  /// The largest error, as a share of what is allowed.
  std::optional<double> worst;
  /// False where the check could not tell rounding, or the data, from a fault.
  std::optional<bool> conclusive;
  /// What the outputs were held against: "float64", or for an opaque workload such as "tbench" or "unoptimised".
  std::optional<std::string> against;

  static void fields(auto& self, auto&& field) {
    field("status", self.status);
    field("compared", self.compared);
    field("worst", self.worst);
    field("conclusive", self.conclusive);
    field("against", self.against);
  }
};

/// Where a node runs. Work that a backend inserted, such as a reorder, is listed like a node.
struct Placement {
  std::string node;
  std::string device;
  std::string kernel;
  int64_t group = 0;  ///< shared by the nodes of one kernel
  bool inserted = false;
  /// Which of several the kernel is, for a run against this one to use again.
  std::optional<std::string> algorithm;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("device", self.device);
    field("kernel", self.kernel);
    field("group", self.group);
    field("inserted", self.inserted);
    field("algorithm", self.algorithm);
  }
};

/// The time of one kernel, from a pass of its own.
struct ProfileEntry {
  std::string node;  ///< fused nodes are joined with '+'
  std::string kernel;
  double time = 0;  ///< microseconds
  double share = 0;
  double flops = 0;
  /// The type of op that does most of the kernel's work, which profiles are summed by.
  std::string op;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("kernel", self.kernel);
    field("time", self.time);
    field("share", self.share);
    field("flops", self.flops);
    field("op", self.op);
  }
};

/// What a tensor case computes in one iteration of one rank, and how. Empty for a command.
struct Work {
  std::optional<double> flops;
  std::optional<int64_t> bytes;  ///< each input, weight and output once
  /// The same two without a window's taps on padding, and without what no other tap reads.
  std::optional<double> needed_flops;
  std::optional<int64_t> needed_bytes;
  std::optional<int64_t> parameters;
  /// For a whole model whose result is a rate: how many of what it does. Version 1 knew only images.
  std::optional<int64_t> items;
  std::optional<std::string> item;
  /// The same count for a model whose result is a time.
  std::optional<int64_t> batch;
  std::vector<Shape> output_shapes;
  std::optional<int64_t> planned_memory;  ///< bytes of tensors and workspace on the device
  std::optional<int64_t> threads;
  std::optional<std::string> device_name;
  std::optional<std::string> library_hash;
  /// The SHA-256 of a model's file, followed by its external data.
  std::optional<std::string> model_hash;
  CheckReport check;
  std::vector<Placement> placement;
  std::vector<ProfileEntry> profile;

  std::string rate_unit() const { return item.value_or("images") + "/sec"; }

  static void fields(auto& self, auto&& field) {
    field("flops", self.flops);
    field("bytes", self.bytes);
    field("needed_flops", self.needed_flops);
    field("needed_bytes", self.needed_bytes);
    field("parameters", self.parameters);
    field("images", self.items);
    field("item", self.item);
    field("batch", self.batch);
    field("output_shapes", self.output_shapes);
    field("planned_memory", self.planned_memory);
    field("threads", self.threads);
    field("device_name", self.device_name);
    field("library_hash", self.library_hash);
    field("model_hash", self.model_hash);
    field("check", self.check);
    field("placement", self.placement);
    field("profile", self.profile);
  }
};

}  // namespace tbench
