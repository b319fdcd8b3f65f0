#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/algorithm_race.hpp"
#include "backends/cpu/executable.hpp"
#include "backends/cpu/primitive.hpp"
#include "backends/fusion.hpp"

namespace tbench::cpu {

/// The algorithm that leaves a group to the next candidate.
constexpr std::string_view kByOnednn = "onednn";

/// Whether a tensor stays the same from one iteration to the next, and may be packed.
bool is_fixed(const Graph& graph, TensorId id);

/// Builds a schedule, one group of nodes after the other. A lowering asks for its tensors in the layouts that it wants,
/// and emits kernels; reorders, packing and work in place are settled here.
class Lowering {
 public:
  /// `trial` stands in for what the machine remembers.
  Lowering(const Graph& graph, const CompileOptions& options, std::vector<Group> groups, const Algorithms& trial);

  /// Calls `lower` for each group.
  CpuSchedule run(const std::function<void(Lowering&)>& lower);

  const Graph& graph;
  const CompileOptions& options;
  std::vector<std::string> warnings;
  /// The problems that are worth a race, and have had none.
  Contests open_contests;

  const Group& group() const { return focus_.empty() ? groups_[current_] : focus_; }
  /// Lets some of the group's nodes stand for it, until the next group.
  void focus_on(Group nodes) { focus_ = std::move(nodes); }
  const Node& node(size_t member = 0) const { return graph.nodes[group()[member]]; }
  Border border() const { return border_of(graph, readers_, group()); }
  const std::vector<std::vector<NodeId>>& readers() const { return readers_; }
  /// The first output of the group's last node.
  TensorId result() const { return graph.nodes[group().back()].outputs[0]; }
  const Tensor& tensor(TensorId id) const { return graph.tensors[id]; }

  /// The layout that the interface gives a tensor: the graph's for an image, else row-major.
  Desc outer_layout(TensorId id) const { return strided_layout(tensor(id), graph.strides(id)); }
  /// The layout that a tensor has now. A weight that nothing has read yet has its outer one.
  Desc layout_of(TensorId id) const;
  /// That layout, unless it is blocked: then the outer one.
  Desc unblocked_layout_of(TensorId id) const { return is_blocked(layout_of(id)) ? outer_layout(id) : layout_of(id); }

  /// One of the algorithms that can do the group: that of the options, else the winner of a race, else the first.
  std::string_view choose(std::vector<std::string_view> algorithms);
  bool has_chosen() const { return !pending_.step.algorithm.empty(); }

  bool is_fixed(TensorId id) const { return cpu::is_fixed(graph, id); }
  /// Reorders first if need be: once for a weight that stays the same, else in every iteration.
  Buffer read(TensorId id, const Desc& layout);
  Buffer read_row_major(TensorId id) { return read(id, row_major_layout(tensor(id))); }
  Buffer write(TensorId id, const Desc& layout);
  Buffer write_row_major(TensorId id) { return write(id, row_major_layout(tensor(id))); }
  /// An image with its channels last, and the stride of its pixels. One that only a `concat` of channels reads goes
  /// straight to its place in that.
  std::pair<Buffer, int64_t> write_pixels(TensorId id);
  bool has_parts_in_place(TensorId joined) const { return joined_.contains(joined); }
  const Buffer& joined(TensorId id) const { return joined_.at(id); }
  Buffer place_in_concat(const Node& concat, TensorId part) const;
  /// Whether nothing after this group needs the buffer's block.
  bool may_overwrite(const Buffer& buffer) const { return needed_until_[buffer.block] <= current_; }
  bool is_in_block(TensorId id, int block) const;
  /// Puts `id` in the memory of a buffer that this group has read.
  Buffer write_over(TensorId id, const Buffer& buffer, const Desc& layout);

  /// A buffer that is computed from the sources before anything runs.
  Buffer constant(DType dtype, const Desc& layout, DerivedValues values);
  /// The same for a weight in a form that oneDNN has no layout for. Later calls for the same two share the buffer.
  Buffer packed(TensorId weight, int64_t bytes, DerivedValues values, const std::string& form = "");
  Buffer scratch(int64_t bytes);
  /// Memory that a forward node writes for its gradient node, which gets it from `saved`.
  Buffer save(int slot, const Desc& layout);
  Buffer saved(int slot) { return saved(slot, node().forward); }
  Buffer saved(int slot, NodeId writer);

  void emit(const std::string& kernel_name, Binder binder);
  void emit(const dnnl::primitive_desc_base& primitive, Arguments arguments);
  /// Copies between two buffers whose layouts have the same sizes.
  void emit_copy(const Buffer& from, const Buffer& to);
  /// See Step.
  void save_flops(double flops) { pending_.step.saved_flops += flops; }
  void state_tile_rounding(double rounding) { pending_.step.tile_rounding = rounding; }
  /// Of what the group has emitted so far.
  const std::string& kernel_name() const { return pending_.step.kernel; }
  /// Whether the group has asked for no memory yet, so that another candidate can still take it.
  bool is_untouched() const { return pending_.use.reads.empty() && pending_.use.writes.empty(); }
  void warn(std::string warning);

 private:
  Buffer new_buffer(const Desc& layout, DType dtype, int needed_until);
  Buffer load_source(TensorId id, const Desc& layout);
  Buffer reordered(TensorId id, const Desc& layout);
  void emit_reorder(const Buffer& from, const Buffer& to);
  /// Whether tbench's own kernel would, which a race of that kernel alone cannot see.
  bool spares_reader_a_copy() const;
  const Node* concat_that_takes(TensorId id) const;
  void give_outputs_outer_layout();
  Binder feed(TensorId input, const Buffer& resident);
  /// Adds a step of its own before the current group's.
  void insert_step(std::string label, const std::function<void()>& emit_kernels);

  std::vector<Group> groups_;
  int current_ = 0;
  Group focus_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<int> last_group_;              ///< by tensor: the last group that needs it
  std::vector<std::vector<Buffer>> copies_;  ///< by tensor: the original first
  std::vector<int> needed_until_;            ///< by block, in groups
  std::map<std::pair<NodeId, int>, Buffer> saved_;
  std::map<std::pair<TensorId, std::string>, Buffer> packed_;
  std::map<TensorId, Buffer> joined_;  ///< results of a `concat` that has not run yet
  const Algorithms& trial_;
  CpuSchedule::Stage pending_;
  CpuSchedule schedule_;
};

}  // namespace tbench::cpu
