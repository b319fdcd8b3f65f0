#include "backends/cpu/lowering.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"

namespace tbench::cpu {
namespace {

/// For what must outlast an iteration: sources, outputs, and what untimed nodes leave for timed ones.
constexpr int kForever = INT_MAX;

}  // namespace

Lowering::Lowering(const Graph& graph, const CompileOptions& options, std::vector<Group> groups,
                   const Algorithms& trial)
    : graph(graph),
      options(options),
      groups_(std::move(groups)),
      readers_(graph.readers()),
      last_group_(graph.tensors.size(), 0),
      copies_(graph.tensors.size()),
      trial_(trial) {
  for (int index = 0; index < groups_.size(); ++index) {
    for (const NodeId member : groups_[index]) {
      const Node& reader = graph.nodes[member];
      for (const TensorId input : reader.inputs) {
        const bool outlasts = tensor(input).is_source() || graph.nodes[tensor(input).producer].timed != reader.timed;
        last_group_[input] = std::max(last_group_[input], outlasts ? kForever : index);
      }
    }
  }
  for (const TensorId output : graph.outputs) last_group_[output] = kForever;
}

CpuSchedule Lowering::run(const std::function<void(Lowering&)>& lower) {
  for (const TensorId source : graph.sources()) {
    if (tensor(source).role == Role::input) load_source(source, outer_layout(source));
  }
  for (current_ = 0; current_ < groups_.size(); ++current_) {
    pending_ = {{.nodes = group(), .timed = node().timed}};
    lower(*this);
    focus_.clear();
    give_outputs_outer_layout();
    schedule_.stages.push_back(std::move(pending_));
  }
  if (options.copy_inputs) schedule_.add_feeds(graph, "memcpy", std::bind_front(&Lowering::feed, this));
  return std::move(schedule_);
}

std::string_view Lowering::choose(std::vector<std::string_view> algorithms) {
  if (options.impl == "simd") std::erase(algorithms, kByOnednn);
  std::string_view chosen = algorithms[0];
  const auto adopts = [&](const Algorithms& settled, const std::string& key) {
    const auto entry = settled.find(key);
    const auto found = entry != settled.end() ? std::ranges::find(algorithms, entry->second) : algorithms.end();
    if (found != algorithms.end()) chosen = *found;
    return found != algorithms.end();
  };
  if (!adopts(options.algorithms, node().name) && options.choosing != Choosing::first && algorithms.size() > 1 &&
      !spares_reader_a_copy() && is_worth_a_race(graph, node(), options.threads)) {
    const std::string problem = problem_of(graph, group(), algorithms, options.threads);
    if (!adopts(trial_, problem) && !adopts(remembered_algorithms(), problem))
      open_contests.try_emplace(problem, Contest{group()[0], algorithms});
  }
  pending_.step.algorithm = chosen;
  return chosen;
}

bool Lowering::spares_reader_a_copy() const {
  const auto permutes = [&](NodeId reader) { return graph.nodes[reader].is(OpKind::permute); };
  if (node().is(OpKind::attention)) return options.fuse && std::ranges::any_of(readers_[result()], permutes);
  return node().is(OpKind::convolution) && concat_that_takes(result()) != nullptr;
}

bool is_fixed(const Graph& graph, TensorId id) {
  const Role role = graph.tensors[id].role;
  return role == Role::constant || (role == Role::weight && graph.pass != Pass::train);
}

Desc Lowering::layout_of(TensorId id) const { return copies_[id].empty() ? outer_layout(id) : copies_[id][0].layout; }

bool Lowering::is_in_block(TensorId id, int block) const {
  return std::ranges::count(copies_[id], block, &Buffer::block) != 0;
}

Buffer Lowering::new_buffer(const Desc& layout, DType dtype, int needed_until) {
  needed_until_.push_back(needed_until);
  return {schedule_.add_block(layout.get_size(), dtype), layout, dtype};
}

Buffer Lowering::constant(DType dtype, const Desc& layout, DerivedValues values) {
  const Buffer& buffer = schedule_.loads.emplace_back(new_buffer(layout, dtype, kForever), std::move(values)).view;
  pending_.use.reads.push_back(buffer.block);
  return buffer;
}

Buffer Lowering::packed(TensorId weight, int64_t bytes, DerivedValues values, const std::string& form) {
  const auto [place, is_new] = packed_.try_emplace({weight, form});
  if (is_new) place->second = constant(DType::u8, {{bytes}, dnnl::memory::data_type::u8, Shape{1}}, std::move(values));
  pending_.use.reads.push_back(place->second.block);
  return place->second;
}

Buffer Lowering::load_source(TensorId id, const Desc& layout) {
  schedule_.load_source(id, copies_[id].emplace_back(new_buffer(layout, tensor(id).dtype, kForever)));
  return copies_[id].back();
}

Buffer Lowering::read(TensorId id, const Desc& layout) {
  const auto copy = std::ranges::find(copies_[id], layout, &Buffer::layout);
  Buffer buffer;
  if (copy != copies_[id].end()) {
    buffer = *copy;
  } else {
    buffer = is_fixed(id) || copies_[id].empty() ? load_source(id, layout) : reordered(id, layout);
  }
  pending_.tensors.try_emplace(id, buffer);
  pending_.use.reads.push_back(buffer.block);
  return buffer;
}

Buffer Lowering::reordered(TensorId id, const Desc& layout) {
  const Buffer original = copies_[id][0];
  // A timed copy is made anew in each iteration, so it need not outlast one even where its original does.
  const bool timed = node().timed;
  Buffer copy = new_buffer(layout, original.dtype, timed ? std::min(last_group_[id], kForever - 1) : last_group_[id]);
  insert_step("reorder " + tensor(id).name, [&] { emit_reorder(original, copy); });
  copies_[id].push_back(copy);
  return copy;
}

void Lowering::emit_reorder(const Buffer& from, const Buffer& to) {
  pending_.use.reads.push_back(from.block);
  pending_.use.writes.push_back(to.block);
  emit_copy(from, to);
}

void Lowering::emit_copy(const Buffer& from, const Buffer& to) {
  // Only one side may have the extra axis of a grouped weight, and the other is then row-major.
  const Shape dims = (from.layout.get_ndims() > to.layout.get_ndims() ? from : to).layout.get_dims();
  const auto seen = [&](const Buffer& side) {
    return layout_to_copy(side.layout.get_dims() == dims ? side.layout : side.layout.reshape(dims), side.dtype);
  };
  emit(dnnl::reorder::primitive_desc(engine(), seen(from), engine(), seen(to), arena_attributes()),
       {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

Buffer Lowering::write(TensorId id, const Desc& layout) {
  return write_over(id, new_buffer(layout, tensor(id).dtype, 0), layout);
}

const Node* Lowering::concat_that_takes(TensorId id) const {
  if (!options.fuse || graph.pass != Pass::forward || readers_[id].size() != 1 || graph.is_output(id)) return nullptr;
  const Node& reader = graph.nodes[readers_[id][0]];
  if (!reader.is(OpKind::concat) || axis_of(graph, reader) != 1 || graph.is_output(reader.outputs[0])) return nullptr;
  const std::set<TensorId> parts(reader.inputs.begin(), reader.inputs.end());
  const bool has_pixels = outer_layout(reader.outputs[0]) == channels_last_layout(graph.output(reader));
  return has_pixels && parts.size() == reader.inputs.size() ? &reader : nullptr;
}

Buffer Lowering::place_in_concat(const Node& concat, TensorId part) const {
  Buffer place = joined(concat.outputs[0])
                     .seen_as(strided_layout(tensor(part), channels_last_strides(graph.output(concat).shape)));
  for (auto earlier = concat.inputs.begin(); *earlier != part; ++earlier)
    place.offset += tensor(*earlier).shape[1] * size_of(place.dtype);
  return place;
}

std::pair<Buffer, int64_t> Lowering::write_pixels(TensorId id) {
  const Node* concat = concat_that_takes(id);
  if (concat == nullptr) return {write(id, channels_last_layout(tensor(id))), tensor(id).shape[1]};
  const Tensor& whole = graph.output(*concat);
  if (has_parts_in_place(concat->outputs[0])) {
    pending_.use.reads.push_back(joined(concat->outputs[0]).block);  // which keeps the earlier parts from poison
  } else {
    joined_[concat->outputs[0]] = new_buffer(channels_last_layout(whole), whole.dtype, 0);
  }
  const Buffer place = place_in_concat(*concat, id);
  return {write_over(id, place, place.layout), whole.shape[1]};
}

Buffer Lowering::write_over(TensorId id, const Buffer& buffer, const Desc& layout) {
  Buffer written{buffer.block, layout, tensor(id).dtype, buffer.offset};
  needed_until_[buffer.block] = std::max(needed_until_[buffer.block], last_group_[id]);
  copies_[id] = {written};
  pending_.tensors[id] = written;
  pending_.use.writes.push_back(buffer.block);
  return written;
}

void Lowering::give_outputs_outer_layout() {
  for (const NodeId member : group()) {
    const Node& producer = graph.nodes[member];
    // Weights may stay packed, and so may their gradients.
    if (producer.is(OpKind::convolution_backward_weights, OpKind::linear_backward_weights)) continue;
    for (const TensorId output : producer.outputs) {
      if (tensor(output).overwrites != kNone) continue;
      if (copies_[output].empty() || !graph.is_output(output) || layout_of(output) == outer_layout(output)) continue;
      const Buffer inner = copies_[output][0];
      emit_reorder(inner, write(output, outer_layout(output)));
      pending_.use.reads.pop_back();  // the step writes it first, so it is to be poisoned
    }
  }
}

Binder Lowering::feed(TensorId input, const Buffer& resident) {
  return [resident, batch = load_source(input, resident.layout)](const Addresses& at) -> Kernel {
    return [to = at.of(resident), from = at.of(batch), size = batch.layout.get_size()] { std::memcpy(to, from, size); };
  };
}

Buffer Lowering::scratch(int64_t bytes) {
  Buffer buffer = new_buffer({{std::max<int64_t>(bytes, 1)}, dnnl::memory::data_type::u8, Shape{1}}, DType::f32, 0);
  pending_.use.writes.push_back(buffer.block);
  return buffer;
}

Buffer Lowering::save(int slot, const Desc& layout) {
  const Buffer buffer = new_buffer(layout, DType::f32, node().timed ? 0 : kForever);
  pending_.use.writes.push_back(buffer.block);
  return saved_[{group()[0], slot}] = buffer;
}

Buffer Lowering::saved(int slot, NodeId writer) {
  const Buffer& buffer = saved_.at({writer, slot});
  pending_.use.reads.push_back(buffer.block);
  return buffer;
}

void Lowering::emit(const std::string& kernel_name, Binder binder) {
  std::string& names = pending_.step.kernel;
  if (!kernel_name.empty() && !names.ends_with(kernel_name)) names += names.empty() ? kernel_name : " + " + kernel_name;
  if (is_reference(kernel_name) && pending_.step.timed && !pending_.step.nodes.empty()) {
    warn(fmt::format("oneDNN has only its reference kernel ({}) for this {}, which is far slower than the CPU allows",
                     kernel_name, node().op->name));
  }
  if (binder) pending_.kernels.push_back(std::move(binder));
}

void Lowering::emit(const dnnl::primitive_desc_base& primitive, Arguments arguments) {
  pending_.step.by_library |= primitive.get_kind() != dnnl::primitive::kind::reorder;
  if (const int64_t bytes = primitive.scratchpad_desc().get_size()) arguments[DNNL_ARG_SCRATCHPAD] = scratch(bytes);
  emit(primitive.impl_info_str(), primitive_binder(primitive, std::move(arguments)));
}

void Lowering::warn(std::string warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
}

void Lowering::insert_step(std::string label, const std::function<void()>& emit_kernels) {
  CpuSchedule::Stage suspended = std::exchange(pending_, {{.label = std::move(label), .timed = node().timed}});
  emit_kernels();
  schedule_.stages.push_back(std::exchange(pending_, std::move(suspended)));
}

}  // namespace tbench::cpu
