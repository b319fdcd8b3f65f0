#include "suite/keys/keys.hpp"

#include <map>

#include "graph/op.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/keys/limit_key.hpp"
#include "suite/values/value_types.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

CaseKey required(CaseKey key) {
  key.required = true;
  return key;
}

CaseKey mapping(std::string_view name, const ValueType& type, std::string_view help, std::vector<CaseKey> fields) {
  return {.name = name, .type = &type, .help = help, .null_word = "off", .fields = std::move(fields)};
}

std::vector<CaseKey> metric_fields() {
  return {
      required({"regex", &kRegex, "", "Applied to each line of stdout and stderr; its first group is the value"}),
      {"unit", &kText, "", "The value's unit, such as images/sec"},
      {"better",
       &kChoice,
       "",
       "Which way is faster; by default lower for a unit of time or size, and higher for a rate",
       {"higher", "lower"}},
      {"pick",
       &kCountOrChoice,
       "last",
       "Which of the matches, from 1, or how they are summed up",
       {"last", "first", "median", "mean", "min", "max"}},
      {"skip", &kWhole, "0", "Matches to leave out at the start"},
      {"decimal",
       &kChoice,
       "",
       "The output's decimal mark, for numbers such as 1,234 that could have either",
       {"point", "comma"}},
  };
}

std::vector<RunKey> make_run_keys() {
  using enum AppliesTo;
  using enum Effect;
  // clang-format off
  return {
    {all, measuring, {"name", &kText, "", "What reports call the case; each key that varies is appended"}},
    {tensors, id, {"device", &kDevice, "cpu", "Where it runs; auto is a GPU if one works, and cuda:each a case for each GPU",
                   {"cpu", "cuda", "cuda:each", "auto"}}},
    {tensors, graph, {"dtype", &kChoice, "f32", "The activations' type, which weights follow; f32 never means TF32",
                      {"f32", "tf32", "bf16", "f16"}}},
    {tensors, graph, {"pass", &kChoice, "forward", "backward times the gradients alone; train is forward, loss, backward and SGD",
                      {"forward", "backward", "train"}}},
    {tensors, graph, {"learning_rate", &kPositive, "0.001", "The step size of SGD, under pass: train"}},
    {tensors, graph, {"layout", &kChoice, "nhwc", "Memory order of images; shapes are always written N x C x H x W",
                      {"nhwc", "nchw"}}},
    {networks, graph, {"part", &kText, "", "A..B times only the nodes from A to B; a name also stands for all nodes below it"}},
    {tensors, id, {"impl", &kImpl, "auto", "Who supplies the kernel; a library of your own is for an op or expr",
                   {"auto", "onednn", "simd", "libm", "cudnn", "cublas", "nvrtc"}}},
    {tensors, id, {"fuse", &kFlag, "true", "false runs every node as its own kernel"}},
    {tensors, id, {"threads", &kSmallCount, "auto", "Thread count; auto honours affinity and the cgroup's quota", {}, "auto"}},
    {all, id, {"cpus", &kCpus, "auto", "CPUs to pin to", {}, "auto"}},
    {tensors, id, {"isa", &kChoice, "auto", "The highest instruction set to use",
                   {"sse41", "avx", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16", "avx512_fp16", "amx", "neon"},
                   "auto"}},
    {tensors, id, {"cache", &kChoice, "warm", "cold keeps inputs and weights out of the caches", {"warm", "cold"}}},
    {tensors, graph, {"data", &kData, "", "Inputs to read from files, in place of seeded random values", {}, "off"}},
    {tensors, id, {"feed", &kChoice, "resident", "copy also times the copy of each batch from host memory",
                   {"resident", "copy"}}},
    {all, id, {"env", &kEnvironment, "", "Variables added to the environment of the case's process", {}, "off"}},
    {all, graph, {"ranks", &kCountOrChoice, "1", "Processes under MPI on each host; gpus is one for each GPU", {"gpus"}}},
    {all, id, {"scope", &kChoice, "host", "Under --hosts: a run on each host apart, or one job of all hosts",
               {"host", "cluster"}}},

    {commands, id, {"setup", &kCommand, "", "Runs once before the repeats; if it fails, the case is an error"}},
    {commands, id, {"teardown", &kCommand, "", "Runs once at the end, whatever happened"}},
    {commands, id, {"cwd", &kPath, "", "The folder to run in, in place of tbench's own"}},
    {commands, id, mapping("metric", kMetric, "Takes the value from the output, in place of the wall time", metric_fields())},
    {commands, measuring, {"log", &kPath, "", "A file that keeps the output"}},

    {all, measuring, {"repeats", &kSmallCount, "3", "How many values are taken; a max-error needs 2"}},
    {tensors, measuring, {"time", &kDuration, "100ms", "Measured time of one repeat"}},
    {tensors, measuring, {"iterations", &kCount, "auto", "A fixed count for one repeat, in place of time", {}, "auto"}},
    {all, measuring, {"warmup", &kWhole, "auto", "Untimed iterations; auto is bounded, and none for a command", {}, "auto"}},
    {all, measuring, {"method", &kChoice, "quiet", "quiet sets disturbed slices aside; plain, always for a command, is the mean of all",
                      {"quiet", "plain"}}},
    {tensors, measuring, {"patience", &kWait, "10s", "Extra time that a case may spend waiting for quiet"}},
    {all, measuring, {"timeout", &kDuration, "15min", "For the whole case"}},
    {tensors, measuring, {"seed", &kWhole, "0", "For inputs and weights"}},

    {all, measuring, {"max_error", &kPercentage, "5%", "Fails when (maximum - minimum) / average of the values is greater",
                      {}, "off"}},
    {all, measuring, mapping("limit", kLimit, "Bounds that the case must keep", limit_fields())},
    {all, measuring, {"versus", &kVersus, "", "Cases that differ only in these keys are timed in turns against this one",
                      {}, "off"}},
    {all, measuring, {"max_regression", &kPercentage, "off", "With versus: fails when surely slower by more", {}, "off"}},
    {all, measuring, {"max_outlier", &kPercentage, "10%", "Under --hosts: a host that is slower than the median by more fails",
                      {}, "off"}},
    {tensors, measuring, {"check", &kFlag, "true", "The numerical check against float64"}},
    {tensors, measuring, {"tolerance", &kNonNegative, "auto", "The check's tolerance; auto follows from the dtype", {}, "auto"}},
    {all, measuring, {"optional", &kFlag, "false", "A case that cannot be done here is skipped, and is no error"}},
    {all, measuring, mapping("require", kFields, "A machine with less is an error",
                             {{"gpus", &kWhole, "", "GPUs"}, {"cores", &kWhole, "", "CPU cores"}, {"memory", &kBytes, "", "Host memory"}})},
  };
  // clang-format on
}

std::vector<CaseKey> make_kind_keys() {
  CaseKey op{"op", &kChoice, "", "One operation"};
  for (const Op& each : all_ops()) {
    if (each.is_public()) op.choices.push_back(each.name);
  }
  CaseKey model{"model", &kChoice, "", "A built-in network"};
  for (const Model& each : all_models()) model.choices.push_back(each.name);
  const CaseKey graph{.name = "graph",
                      .type = &kFields,
                      .help = "A network of your own; its outputs are the nodes that nothing reads",
                      .fields = {required({"inputs", &kInputs, "", "Each input's shape, such as {x: 8x64}"}),
                                 required({"nodes", &kNodes, "", "Ops with their keys, without the input's shape"})}};
  return {required(op),
          required({"expr", &kExpression, "", "Elementwise ops, + - * /, numbers and brackets; free names are inputs"}),
          required(graph), required(model),
          required({"command", &kCommand, "", "An external program; one run of it is one repeat"})};
}

}  // namespace

const CaseKey& kind_key(Kind kind) {
  static const std::vector<CaseKey> keys = make_kind_keys();
  return keys.at(static_cast<size_t>(kind));
}

std::span<const RunKey> run_keys() {
  static const std::vector<RunKey> keys = make_run_keys();
  return keys;
}

std::span<const CaseKey> data_fields() {
  static const std::vector<CaseKey> fields = {
      required({"file", &kPath, "", "A .npy file"}),
      {"layout", &kChoice, "nchw", "The order of an image's axes in the file", {"nchw", "nhwc"}},
  };
  return fields;
}

std::span<const CaseKey> node_fields(std::string_view op) {
  static const auto fields_of_ops = [] {
    std::map<std::string_view, std::vector<CaseKey>> all;
    for (const std::string_view name : kind_key(Kind::op).choices) {
      std::vector<CaseKey>& fields = all[name] = {
          kind_key(Kind::op),
          {"name", &kText, "", "What `in`, `part` and reports call the node"},
          {"in", &kNames, "", "The inputs or nodes that it reads; by default the node before"},
      };
      for (const Key& key : find_op(name)->keys) fields.push_back(case_key(key));
    }
    return all;
  }();
  return fields_of_ops.at(op);
}

}  // namespace tbench::suite
