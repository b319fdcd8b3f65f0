#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/primitive.hpp"
#include "backends/cpu/schedule.hpp"
#include "backends/fusion.hpp"

namespace tbench::cpu {

/// Builds a Schedule, one group of nodes after the other. A lowering asks for its tensors in the layouts that it wants,
/// and emits kernels; reorders, packing and lifetimes are settled here.
class Lowering {
 public:
  Lowering(const Graph& graph, const CompileOptions& options, std::vector<Group> groups);

  /// Calls `lower` for each group.
  Schedule run(const std::function<void(Lowering&)>& lower) &&;

  const Graph& graph;
  const CompileOptions& options;

  const Group& group() const { return groups_[current_]; }
  const Node& node(size_t member = 0) const { return graph.nodes[group()[member]]; }
  Border border() const { return border_of(graph, readers_, group()); }
  /// The first output of the group's last node.
  TensorId result() const { return graph.nodes[group().back()].outputs[0]; }
  const Tensor& tensor(TensorId id) const { return graph.tensors[id]; }

  /// The layout that the interface gives a tensor: the graph's for an image, else row-major.
  Desc outer_layout(TensorId id) const { return strided_layout(tensor(id), graph.strides(id)); }
  /// The layout that a tensor has now. A weight that nothing has read yet has its outer one.
  Desc layout_of(TensorId id) const;

  /// Reorders first if need be: once for a weight that stays the same, else in every iteration.
  Buffer read(TensorId id, const Desc& layout);
  Buffer read_row_major(TensorId id) { return read(id, row_major_layout(tensor(id))); }
  Buffer write(TensorId id, const Desc& layout);
  Buffer write_row_major(TensorId id) { return write(id, row_major_layout(tensor(id))); }
  /// Whether nothing after this group needs the buffer's block.
  bool may_overwrite(const Buffer& buffer) const { return needed_until_[buffer.block] <= current_; }
  bool is_in_block(TensorId id, int block) const;
  /// Puts `id` in the memory of a buffer that this group has read.
  Buffer write_over(TensorId id, const Buffer& buffer, const Desc& layout);

  /// A buffer that is computed from the sources before anything runs.
  Buffer constant(const Tensor& like, const Desc& layout,
                  std::function<std::vector<float>(const SourceValues&)> values);
  Buffer scratch(int64_t bytes);
  /// Memory that a forward node writes for its gradient node, which gets it from `saved`.
  Buffer save(int slot, const Desc& layout);
  Buffer saved(int slot);

  void emit(const std::string& kernel_name, Binder binder);
  void emit(const dnnl::primitive_desc_base& primitive, Arguments arguments);
  /// Copies between two buffers whose layouts have the same sizes.
  void emit_copy(const Buffer& from, const Buffer& to);
  /// Of what the group has emitted so far.
  const std::string& kernel_name() const { return pending_.step.kernel; }
  void warn(std::string warning);

 private:
  struct PendingStep {
    Step step;
    ScheduledStep scheduled;
  };

  Buffer new_buffer(const Desc& layout, DType dtype, int needed_until);
  Buffer load_source(TensorId id, const Desc& layout);
  Buffer reordered(TensorId id, const Desc& layout);
  void emit_reorder(const Buffer& from, const Buffer& to);
  void give_outputs_outer_layout();
  void copy_inputs();
  /// Adds a step of its own before the current group's.
  void insert_step(std::string label, const std::function<void()>& emit_kernels);
  void finish_step();

  std::vector<Group> groups_;
  int current_ = 0;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<int> last_group_;              ///< by tensor: the last group that needs it
  std::vector<std::vector<Buffer>> copies_;  ///< by tensor: the original first
  std::vector<int> needed_until_;            ///< by block, in groups
  std::map<std::pair<NodeId, int>, Buffer> saved_;
  PendingStep pending_;
  Schedule schedule_;
};

}  // namespace tbench::cpu
