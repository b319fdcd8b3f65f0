#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/host_tensor.hpp"
#include "base/params.hpp"
#include "graph/op_kind.hpp"
#include "graph/program.hpp"

namespace tbench {

struct Op;

using TensorId = int;
using NodeId = int;
constexpr int kNone = -1;

enum class Role {
  input,     ///< an activation from outside: part of each batch, and never packed
  weight,    ///< a trainable parameter, which a backend may pack before timing
  constant,  ///< like a weight but not trained: stored statistics, tables
  state,     ///< updated in place by each iteration, for the next to read: momentum, a decoder's cache
  computed,  ///< a node's output
};

/// What a source's values stand for, which decides how they are seeded and what a file may hold.
enum class Content {
  numbers,
  some_nans,      ///< without which a check of `isnan` would see only zeros
  whole_numbers,  ///< so that some are equal
  indices,        ///< only what lies in `fill` is valid
  labels,         ///< indices, or kIgnoredLabel
  nibbles,        ///< two weights in each byte
};

struct Tensor {
  std::string name;
  Shape shape;
  DType dtype = DType::f32;
  Role role = Role::computed;
  /// Where a source's seeded values are drawn from, uniformly.
  Range fill{-1, 1};
  Content content = Content::numbers;
  /// Gives the values of a source that is not drawn from `fill`, such as a table.
  std::function<HostTensor(uint64_t seed)> given;
  /// An N x C x ... activation, which is stored in the graph's layout. All else is row-major.
  bool image = false;
  NodeId producer = kNone;
  /// The source whose memory this tensor replaces, for the next iteration to read: an updated weight or state.
  TensorId overwrites = kNone;

  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * size_of(dtype); }
  bool is_source() const { return role != Role::computed; }
};

struct Node {
  std::string name;
  const Op* op = nullptr;
  /// The op's keys, with defaults filled in. A gradient node has its forward node's.
  Params params;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  /// The work of an elementwise node, over `inputs` and `outputs`; empty for any other.
  Program program;
  /// For a gradient node, the node that it differentiates.
  NodeId forward = kNone;
  /// False for the forward nodes under `pass: backward`. They come first, and what timed nodes read of them is kept.
  bool timed = true;
  /// True for work around the case's own ops: training's casts, loss and updates, or a bias that is a node of its own.
  bool is_scaffolding = false;

  OpKind kind() const;
  bool is(std::same_as<OpKind> auto... kinds) const { return ((kind() == kinds) || ...); }
  /// Whether its program is this one function.
  bool applies(Function function) const {
    return program.instructions.size() == 1 && program.instructions[0].function == function;
  }
  bool is_elementwise() const { return !program.instructions.empty(); }
};

enum class Layout { nhwc, nchw };
enum class Pass { forward, backward, train };

/// Nodes stand in an order in which they can run.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  /// What an iteration must leave readable. Under `train`, the loss and then every tensor that `overwrites`.
  std::vector<TensorId> outputs;
  DType dtype = DType::f32;
  Layout layout = Layout::nhwc;
  Pass pass = Pass::forward;

  /// Of the floats that are computed from integers.
  DType float_dtype() const { return is_float(dtype) ? dtype : DType::f32; }
  /// Whether an iteration leaves other sources than it found.
  bool has_state() const;

  const Tensor& input(const Node& node, size_t index) const { return tensors[node.inputs.at(index)]; }
  const Tensor& output(const Node& node, size_t index = 0) const { return tensors[node.outputs.at(index)]; }
  bool is_output(TensorId tensor) const;
  /// The tensors that no node computes, in the order that the interface gives an op's inputs.
  std::vector<TensorId> sources() const;
  /// Whether work before timing may keep what it derives from a source: a weight, or what an untimed forward pass
  /// reads.
  bool may_be_packed(TensorId source) const;
  /// For each tensor, the nodes that read it, each once and in order.
  std::vector<std::vector<NodeId>> readers() const;
  /// How an input or output of the graph lies in memory.
  Shape strides(TensorId tensor) const;
};

/// The floating-point operations of one node, a multiply-add counting as two.
double flops_of(const Graph& graph, const Node& node);

/// What one iteration does. `bytes` counts each tensor that enters or leaves the timed nodes once.
struct Cost {
  double flops = 0;
  int64_t bytes = 0;
  int64_t parameters = 0;
};
Cost cost_of(const Graph& graph);

/// Gives a source's values, in its own dtype and shape (so images as NCHW).
using SourceValues = std::function<HostTensor(TensorId)>;

uint64_t seed_of(std::string_view name, uint64_t seed);

/// A source's given or seeded values. The latter depend on its name and not on its place in the graph.
HostTensor seeded_values(const Tensor& tensor, uint64_t seed);

}  // namespace tbench
