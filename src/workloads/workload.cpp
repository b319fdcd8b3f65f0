#include "workloads/workload.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/domains.hpp"
#include "workloads/forward.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/onnx_model.hpp"
#include "workloads/part.hpp"
#include "workloads/passes.hpp"

namespace tbench {
namespace {

std::vector<Key> resnet_keys() {
  return {{"batch", KeyType::count, "1", "Images for each rank"},
          {"image", KeyType::count, "224", "Height and width of each image"},
          {"classes", KeyType::count, "1000", "Outputs of the classifier"}};
}

std::vector<Key> transformer_keys() {
  return {{"batch", KeyType::count, "1", "Sequences for each rank"},
          {"seq", KeyType::count, "", "New tokens of each sequence"},
          {"hidden", KeyType::count, "", "Width of the model"},
          {"heads", KeyType::count, "", "Query heads"},
          {"kv_heads", KeyType::count, "", "Key and value heads", "heads"},
          {"kv_seq", KeyType::count, "", "Keys and values, the new tokens' included", "seq"},
          {.name = "ffn",
           .type = KeyType::count,
           .help = "Width of the feed-forward layer",
           .default_from = "hidden",
           .default_times = 4}};
}

Graph empty_graph(const Params& params) {
  const std::string pass = params.text("pass");
  return {.dtype = dtype_named(params.text("dtype")),
          .layout = params.text("layout") == "nchw" ? Layout::nchw : Layout::nhwc,
          .pass = pass == "forward" ? Pass::forward : (pass == "backward" ? Pass::backward : Pass::train)};
}

void build_own_nodes(Workload& workload, const Params& params) {
  Graph& graph = workload.graph;
  if (params.has("model")) {
    const Model* model = find_model(params.text("model"));
    if (model == nullptr)
      throw KeyError("model", "there is no model '{}'; `tbench ops` lists them", params.text("model"));
    model->build(graph, params);
    workload.item = model->item;
    if (!model->item.empty()) workload.items = params.integer("batch");
  } else {
    (params.has("op") ? build_op : params.has("expr") ? build_expression : build_user_graph)(graph, params);
    fit_inputs_to_domains(graph);
  }
  fit_indices(graph);
  mark_outputs(graph);
  mark_images(graph);
}

Workload forward_workload(const Params& params) {
  Workload workload{empty_graph(params)};
  const auto build = has_language_model(params) ? build_language_model : build_own_nodes;
  (has_onnx_model(params) ? build_onnx_model : build)(workload, params);
  if (!params.has("part")) return workload;
  Workload part = cut_part(workload.graph, has_onnx_model(params) ? onnx_part(params) : params.text("part"));
  fit_indices(part.graph);
  return part;
}

/// The key to blame for a size that overflows.
const char* size_key(const Params& params) {
  for (const char* key : {"shape", "m", "graph", "dims", "batch", "model", "inputs"}) {
    if (params.has(key)) return key;
  }
  return "op";
}

}  // namespace

Workload build_workload(const Params& params, int ranks) try {
  Workload workload = params.has("function") ? Workload{empty_graph(params)} : forward_workload(params);
  Graph& graph = workload.graph;
  if (graph.dtype == DType::f8 && graph.pass != Pass::forward) throw KeyError("pass", "fp8 is for inference");
  if (params.has("function")) {
    build_function(graph, params);
    return workload;
  }
  if (graph.pass == Pass::backward) add_backward_pass(graph);
  if (graph.pass == Pass::train) add_training_step(graph, params.number("learning_rate"), ranks);
  if (graph.pass != Pass::forward) mark_images(graph);
  return workload;
} catch (const KeyError&) {
  throw;
} catch (const UsageError& error) {
  throw KeyError(size_key(params), "{}", error.what());
}

std::span<const Model> all_models() {
  static const std::vector<Model> table{
      {"resnet18", "ResNet-18, with torchvision's node names", resnet_keys(), build_resnet18, "images"},
      {"resnet50", "ResNet-50 v1.5, with torchvision's node names", resnet_keys(), build_resnet50, "images"},
      {"transformer_block", "One decoder layer: RMSNorm, causal attention, RMSNorm and SwiGLU", transformer_keys(),
       build_transformer_block},
  };
  return table;
}

const Model* find_model(std::string_view name) {
  const auto table = all_models();
  const auto found = std::ranges::find(table, name, &Model::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace tbench
