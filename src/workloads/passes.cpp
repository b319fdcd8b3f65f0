#include "workloads/passes.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/gradient.hpp"
#include "graph/op.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

constexpr double kMomentum = 0.9;
constexpr double kHalfLossScale = 1024;       // lifts f16 gradients out of the denormals
constexpr int64_t kBucketBytes = 25'000'000;  // large enough to hide an allreduce's latency

std::vector<TensorId> float_sources(const Graph& graph, std::initializer_list<Role> roles) {
  std::vector<TensorId> found = graph.sources();
  std::erase_if(found, [&](TensorId id) {
    return !is_float(graph.tensors[id].dtype) || std::ranges::count(roles, graph.tensors[id].role) == 0;
  });
  return found;
}

void keep_float_outputs(Graph& graph) {
  std::erase_if(graph.outputs, [&](TensorId output) { return !is_float(graph.tensors[output].dtype); });
  if (graph.outputs.empty()) throw KeyError("pass", "integers and booleans have no gradient; use `pass: forward`");
}

/// Adds the gradients of `sources` to the outputs, in the sources' order and each in memory of its own.
void output_gradients(Graph& graph, const Gradients& seeds, const std::vector<TensorId>& sources) {
  Gradients found;
  differentiate(graph, seeds, sources, [&](TensorId source, TensorId gradient) { found[source] = gradient; });
  if (found.empty()) throw KeyError("pass", "no input of this case has a gradient; use `pass: forward`");
  for (auto [source, gradient] : found) {
    if (graph.tensors[gradient].is_source() || graph.is_output(gradient)) {
      gradient = apply(graph, graph.tensors[source].name + ":gradient", "copy", {gradient});
    }
    graph.outputs.push_back(gradient);
  }
}

/// Keeps half-precision weights in f32, with a cast before their node.
void add_master_weights(Graph& graph) {
  std::map<TensorId, TensorId> casts;  // by master, which several nodes may share
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (TensorId& input : node.inputs) {
      const TensorId master = input;
      if (graph.tensors[master].role == Role::weight && is_half(graph.tensors[master].dtype)) {
        const DType half = std::exchange(graph.tensors[master].dtype, DType::f32);
        casts[master] = add_cast(graph, graph.tensors[master].name + ":cast", master, half);
        graph.nodes.back().is_scaffolding = true;
      }
      if (casts.contains(master)) input = casts[master];
    }
    for (const TensorId output : node.outputs) graph.tensors[output].producer = graph.nodes.size();
    graph.nodes.push_back(std::move(node));
  }
}

TensorId add_loss(Graph& graph) {
  if (graph.nodes.back().is(OpKind::cross_entropy)) return graph.nodes.back().outputs[0];
  double elements = 0;
  for (const TensorId output : graph.outputs) elements += graph.tensors[output].elements();
  TensorId total = kNone;
  for (const TensorId output : graph.outputs) {
    const std::string name = graph.tensors[output].name + ":loss";
    const TensorId squares = apply(graph, name + "_square", "mul", {output, output});
    graph.tensors[squares].dtype = DType::f32;
    const TensorId sum = apply(graph, name + "_sum", "sum", {squares});
    total = total == kNone ? sum : apply(graph, name + "_add", "add", {total, sum});
  }
  const Program mean{1, {{Function::mul, Argument::input(0), Argument::number(1 / elements)}}, {0}};
  return add_node(graph, program_node(":loss", "mul", mean, {total}))[0];
}

/// Updates each weight as soon as its gradient is there, while that is still in the cache.
class Optimiser {
 public:
  Optimiser(Graph& graph, double learning_rate, double gradient_scale, int ranks)
      : graph_(graph), learning_rate_(learning_rate), gradient_scale_(gradient_scale), ranks_(ranks) {}

  void take(TensorId weight, TensorId gradient) {
    weights_.push_back(weight);
    gradients_.push_back(gradient);
    bytes_ += graph_.tensors[gradient].bytes();
    if (ranks_ == 1 || bytes_ >= kBucketBytes) flush();
  }

  void flush() {
    const size_t earlier_nodes = graph_.nodes.size();
    if (ranks_ > 1 && !gradients_.empty()) {
      gradients_ = add_node(
          graph_, {.name = fmt::format(":allreduce{}", buckets_++), .op = find_op("allreduce"), .inputs = gradients_});
    }
    for (size_t index = 0; index < weights_.size(); ++index) update(weights_[index], gradients_[index]);
    mark_scaffolding(graph_, earlier_nodes);
    weights_.clear();
    gradients_.clear();
    bytes_ = 0;
  }

 private:
  void update(TensorId weight, TensorId gradient) {
    const Tensor like = graph_.tensors[weight];
    const TensorId momentum =
        add_source(graph_, {like.name + ":momentum", like.shape, like.dtype, Role::state, {0, 0}});
    Program program{.inputs = 3};
    const auto emit = [&](Function function, Argument a, Argument b) {
      program.instructions.push_back({function, a, b});
      return Argument::result(program.instructions.size() - 1);
    };
    Argument step = Argument::input(2);
    if (gradient_scale_ != 1) step = emit(Function::mul, step, Argument::number(gradient_scale_));
    const Argument velocity =
        emit(Function::add, emit(Function::mul, Argument::input(1), Argument::number(kMomentum)), step);
    const Argument updated =
        emit(Function::sub, Argument::input(0), emit(Function::mul, velocity, Argument::number(learning_rate_)));
    program.outputs = {updated.index, velocity.index};

    const auto outputs = add_node(
        graph_,
        {.name = like.name + ":sgd", .op = find_op("sgd"), .inputs = {weight, momentum, gradient}, .program = program});
    graph_.tensors[outputs[0]].overwrites = weight;
    graph_.tensors[outputs[1]].overwrites = momentum;
    graph_.outputs.insert(graph_.outputs.end(), outputs.begin(), outputs.end());
  }

  Graph& graph_;
  double learning_rate_;
  double gradient_scale_;
  int ranks_;
  std::vector<TensorId> weights_;
  std::vector<TensorId> gradients_;
  int64_t bytes_ = 0;
  int buckets_ = 0;
};

}  // namespace

void add_backward_pass(Graph& graph) {
  for (Node& node : graph.nodes) node.timed = false;
  const std::vector<TensorId> sources = float_sources(graph, {Role::input, Role::weight});
  keep_float_outputs(graph);
  Gradients seeds;
  for (const TensorId output : std::exchange(graph.outputs, {})) {
    const Tensor& y = graph.tensors[output];
    const Range fill = y.elements() == 1 ? Range{0.5, 1.5} : Range{-1, 1};
    seeds[output] = add_source(graph, {.name = y.name + ".grad",
                                       .shape = y.shape,
                                       .dtype = y.dtype,
                                       .role = Role::input,
                                       .fill = fill,
                                       .image = y.image});
  }
  output_gradients(graph, seeds, sources);
}

void add_training_step(Graph& graph, double learning_rate, int ranks) {
  keep_float_outputs(graph);
  add_master_weights(graph);
  const size_t own_nodes = graph.nodes.size();
  const TensorId loss = add_loss(graph);
  mark_scaffolding(graph, own_nodes);
  graph.outputs = {loss};
  const std::vector<TensorId> weights = float_sources(graph, {Role::weight});
  const std::vector<TensorId> inputs = float_sources(graph, {Role::input});
  const double scale = graph.dtype == DType::f16 ? kHalfLossScale : 1;
  const Gradients seeds{{loss, add_source(graph, {":loss_scale", {1}, DType::f32, Role::constant, {scale, scale}})}};
  if (weights.empty()) return output_gradients(graph, seeds, inputs);

  Optimiser optimiser(graph, learning_rate, 1 / (scale * ranks), ranks);
  differentiate(graph, seeds, weights, [&](TensorId weight, TensorId gradient) { optimiser.take(weight, gradient); });
  optimiser.flush();
  if (!graph.has_state()) throw KeyError("pass", "no weight of this case has a gradient; use `pass: forward`");
}

}  // namespace tbench
