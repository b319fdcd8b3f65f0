#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "suite/values/value.hpp"

// Which keys a case takes. keys.hpp gives the forms of their values.
namespace tbench::suite {

/// A case has exactly one of these keys.
enum class Kind { op, expr, graph, model, function, command };
constexpr Kind kKinds[] = {Kind::op, Kind::expr, Kind::graph, Kind::model, Kind::function, Kind::command};

const Key& kind_key(Kind kind);

/// The cases that take a key.
enum class AppliesTo { all, tensors, networks, functions, commands };

/// What a key changes: only how a case is measured and judged; what runs, and so the id; or the graph too.
enum class Effect { measuring, id, graph };

/// A key that is no op's or model's own.
struct RunKey {
  AppliesTo applies_to;
  Effect effect;
  Key key;
};
std::span<const RunKey> run_keys();

/// The keys of one input of `data`.
std::span<const Key> data_fields();
/// The keys of a case that one entry of `metrics` may set for itself.
constexpr std::string_view kFigureGates[] = {"limit",          "best",        "count",    "max_error",
                                             "max_regression", "max_outlier", "max_drift"};
/// Of one entry of `metrics`: those of a `metric`, and the ones above.
std::span<const Key> figure_fields();
/// Of one entry of `inputs`, in its long form.
std::span<const Key> input_fields();
/// The keys of a graph's node of this public op.
std::span<const Key> node_fields(std::string_view op);

/// Every key of the cases of one op or model, or of one of the other kinds.
struct KeyTable {
  struct Row {
    const Key* key;
    Effect effect;
    Json fallback;
  };

  Kind kind;
  /// The op, the model, or else the kind.
  std::string_view subject;
  std::vector<Key> own_keys;
  /// The kind's key, then `own_keys`, then the run keys.
  std::vector<Row> rows;

  /// Null when there is none.
  const Row* find(std::string_view name) const;
  std::vector<std::string_view> names() const;
};

/// The subjects of the tables that all ONNX files share, and all language models.
constexpr std::string_view kOnnxSubject = "onnx", kLanguageSubject = "llm";

std::span<const KeyTable> key_tables();
/// `name` is that of a public op or a model, or any other value of `model`, and is ignored for the other kinds.
const KeyTable& key_table(Kind kind, std::string_view name);

/// The keys that some case takes, sorted.
std::span<const std::string_view> all_key_names();
bool is_case_key(std::string_view name);

}  // namespace tbench::suite
