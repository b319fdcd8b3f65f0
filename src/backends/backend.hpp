#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "base/ranks.hpp"
#include "graph/graph.hpp"

namespace tbench {

/// What settles a node's algorithm on the CPU, where it has several.
enum class Choosing {
  first,       ///< its sizes alone
  remembered,  ///< also earlier races on this machine
  by_race,     ///< also new ones, which allocate memory and take time
};

struct CompileOptions {
  int device_index = 0;
  std::string impl = "auto";
  bool fuse = true;
  /// The size of the OpenMP team, which the worker has already set.
  int threads = 1;
  /// The highest instruction set to use; empty for all that the CPU has.
  std::string isa;
  /// `feed: copy`: each iteration starts with steps that copy every input from host memory.
  bool copy_inputs = false;
  /// `h100`, `a100` or a file: plan for a GPU that is not here. Such an executable cannot be allocated.
  std::string absent_gpu;
  /// The case's keys, for a user's kernel.
  Params params;
  /// Null in a single process and while planning.
  Ranks* ranks = nullptr;
  Choosing choosing = Choosing::first;
  /// By node, those that a baseline used. They come before all else.
  std::map<std::string, std::string> algorithms;
};

/// One kernel, or a few that only make sense together.
struct Step {
  /// The nodes that it computes, in the graph's order. Empty for work that the backend inserted.
  std::vector<NodeId> nodes;
  /// What inserted work does, such as "reorder conv1".
  std::string label;
  std::string kernel;
  /// Untimed steps come first, and run once after each `load` or `write`.
  bool timed = true;
  /// Whether a library such as oneDNN does the work, and neither tbench nor the user.
  bool by_library = false;
  /// For an algorithm other than the direct one, such as Winograd's: the relative error that it adds to a product, and
  /// the arithmetic that it saves. The check and the roofline follow these.
  double algorithm_rounding = 0;
  double saved_flops = 0;
  /// For a convolution that mixes the inputs of a tile: an error that follows the largest input, and not an element's
  /// own.
  double tile_rounding = 0;
  /// Which of several it is; empty where there was no choice.
  std::string algorithm;
};

struct Plan {
  std::string device;  ///< such as "cpu:0" or "cuda:1"
  std::string device_name;
  std::vector<Step> steps;
  int64_t host_bytes = 0;
  int64_t device_bytes = 0;
  /// Of a user's library.
  std::string library_hash;
  std::vector<std::string> warnings;
  /// The most processes, this one among them, that had the GPU open while it ran; 0 if that is not known.
  int gpu_processes = 0;
};

/// The steps of a plan, one at a time.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// A computed tensor that `step` is about to read or has just written.
  virtual HostTensor read(size_t step, TensorId tensor) = 0;
  /// Fills with `poison_of` its dtype what `step` is about to write, apart from memory that it also reads.
  virtual void poison(size_t step) = 0;
  /// Runs to its end, and returns the seconds that it took.
  virtual double run_step(size_t step) = 0;

  /// The check's fingerprint of what `read` would give, where the device works it out without a copy to the host.
  virtual std::optional<size_t> fingerprint_on_device(size_t /*step*/, TensorId /*tensor*/) { return std::nullopt; }
  /// For a step that has just failed the check: changes to the kernel that tuning ranked next, and says so in the plan.
  /// The step's inputs are as they were. False if there is no other kernel.
  virtual bool give_way(size_t /*step*/, const std::string& /*failure*/) { return false; }
};

/// A graph compiled for one device. The graph must outlive it.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Known before anything is allocated. Tuning and the check may change kernels, and warnings grow until the end.
  virtual const Plan& plan() const = 0;
  /// Gets and touches all memory. Throws an Error with needed and available bytes if the device lacks them.
  virtual void allocate() = 0;

  /// Sets every source, packing and folding weights. The first call may tune; a later one undoes training.
  virtual void load(const SourceValues& values) = 0;
  /// Replaces one source of the role `input`, or what an output holds.
  virtual void write(TensorId tensor, const HostTensor& values) = 0;

  /// Repeats all timed steps, waits for their end, and returns the seconds that they took.
  virtual double run(int64_t iterations) = 0;
  /// An output of the graph, after an iteration.
  virtual HostTensor output(TensorId tensor) = 0;
  /// See Stepper.
  virtual std::optional<size_t> output_fingerprint_on_device(TensorId /*tensor*/) { return std::nullopt; }
  virtual void poison_outputs() = 0;

  /// Puts every tensor out of the device's caches.
  virtual void evict_caches() = 0;
  /// The tensors' memory, where that is the host's; else nothing.
  virtual std::vector<std::span<const std::byte>> host_memory() const = 0;

  /// Null for an opaque executable, whose plan is one step.
  virtual Stepper* stepper() { return nullptr; }
};

/// The steps of any executable. An opaque one's is all of it.
class Steps final : public Stepper {
 public:
  explicit Steps(Executable& executable) : whole_(executable), own_(executable.stepper()) {}

  HostTensor read(size_t step, TensorId tensor) override {
    return own_ != nullptr ? own_->read(step, tensor) : whole_.output(tensor);
  }
  void poison(size_t step) override { own_ != nullptr ? own_->poison(step) : whole_.poison_outputs(); }
  double run_step(size_t step) override { return own_ != nullptr ? own_->run_step(step) : whole_.run(1); }
  std::optional<size_t> fingerprint_on_device(size_t step, TensorId tensor) override {
    return own_ != nullptr ? own_->fingerprint_on_device(step, tensor) : std::nullopt;
  }
  bool give_way(size_t step, const std::string& failure) override {
    return own_ != nullptr && own_->give_way(step, failure);
  }

 private:
  Executable& whole_;
  Stepper* own_;
};

}  // namespace tbench
