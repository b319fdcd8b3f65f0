#include "suite/keys/key_reference.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "graph/op.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

std::string values_of(const Key& key) {
  if (key.name == "op") return "a name";
  if (key.name == "model") return "a name, or path/file.onnx";
  std::vector<std::string_view> values = key.choices;
  if (key.type != KeyType::choice) values.push_back(type_of(key).description);
  return key.null_word.empty() ? listed(values) : fmt::format("{}; or {}", listed(values), key.null_word);
}

std::string default_text(const Key& key) {
  if (key.default_times != 1) return fmt::format("{}*{}", key.default_times, key.default_from);
  return std::string(key.default_from.empty() ? key.default_value : key.default_from);
}

void add_lines(std::vector<KeyLine>& lines, const Key& key, const std::string& prefix) {
  const std::string name = prefix + std::string(key.name);
  lines.push_back({name, values_of(key), key.is_required() ? "required" : default_text(key), std::string(key.help)});
  for (const Key& field : key.fields) add_lines(lines, field, name + ".");
  if (key.type == KeyType::data) {
    for (const Key& field : data_fields()) add_lines(lines, field, name + ".INPUT.");
  }
  if (key.type == KeyType::inputs) {
    for (const Key& field : input_fields()) add_lines(lines, field, name + ".INPUT.");
  }
  if (key.type == KeyType::nodes) {
    for (const Key& field : node_fields("copy")) add_lines(lines, field, name + ".N.");
  }
}

/// Values that suit one another in every op and model.
std::string_view sample_of(const Key& key, int spatial_axes) {
  if (key.type == KeyType::shape) return std::array{"2x16x8x8", "2x16x8", "2x16x8x8", "2x16x8x8x8"}[spatial_axes];
  if (key.type == KeyType::sizes) return "2x1024";
  if (key.type == KeyType::axes) return key.is_required() ? "[0, 2, 3, 1]" : "[1, 1]";
  if (key.type == KeyType::window) return "3";
  if (key.type == KeyType::flag) return "true";
  if (key.type == KeyType::choice) return key.choices[1];
  return key.name == "heads" || key.name == "groups" || key.name == "scale" || key.name == "max" ? "2" : "32";
}

/// With its bias, an op shows all the inputs that it can have. Some do nothing without a key that may be absent.
bool is_in_example(const KeyTable& table, const Key& key) {
  return key.is_required() || key.name == "bias" || key.name == "shape" || key.name == "before" || key.name == "max" ||
         (key.name == "scale" && table.find("size") != nullptr);
}

std::string markdown_table(std::span<const KeyLine> lines) {
  std::string table = "| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
  for (const auto& [name, values, default_value, help] : lines) {
    table += fmt::format("| `{}` | {} | {} | {} |\n", name, markdown_escaped(values), markdown_escaped(default_value),
                         markdown_escaped(help));
  }
  return table;
}

/// Ops that differ only in their number of axes are all described by the one with two.
std::string section_body(const KeyTable& table) {
  const bool has_axes = table.kind == Kind::op && find_op(table.subject)->spatial_axes > 0;
  const KeyTable& shown =
      has_axes ? key_table(Kind::op, fmt::format("{}2d", table.subject.substr(0, table.subject.size() - 2))) : table;
  std::vector<KeyLine> lines = lines_of(shown.own_keys);
  if (has_axes)
    std::ranges::find(lines, "shape", &KeyLine::name)->help = "The input: N x C, then L, H x W or D x H x W";
  return fmt::format("{}.\n\n{}", markdown_escaped(help_of(shown)), markdown_table(lines));
}

std::string subject_sections(Kind kind) {
  NamesByText sections;
  for (const KeyTable& table : key_tables()) {
    if (table.kind == kind && !has_only_a_shape(table)) add_name(sections, section_body(table), table.subject);
  }
  std::string text;
  for (const auto& [body, names] : sections) text += fmt::format("\n### `{}`\n\n{}", fmt::join(names, "`, `"), body);
  return text;
}

std::string table_of_plain_ops() {
  NamesByText rows;
  for (const KeyTable& table : key_tables()) {
    if (table.kind != Kind::op || !has_only_a_shape(table)) continue;
    std::string help(help_of(table));
    if (help.starts_with(fmt::format("{}(", table.subject))) help.replace(0, table.subject.size(), "f");
    add_name(rows, help, table.subject);
  }
  std::string text = "| Op | Meaning |\n|---|---|\n";
  for (const auto& [help, names] : rows)
    text += fmt::format("| `{}` | {} |\n", fmt::join(names, "`, `"), markdown_escaped(help));
  return text;
}

}  // namespace

void add_name(NamesByText& groups, const std::string& text, std::string_view name) {
  auto group = std::ranges::find(groups, text, &NamesByText::value_type::first);
  if (group == groups.end()) group = groups.insert(group, {text, {}});
  group->second.push_back(name);
}

std::vector<KeyLine> lines_of(std::span<const Key> keys) {
  std::vector<KeyLine> lines;
  for (const Key& key : keys) add_lines(lines, key, "");
  return lines;
}

std::vector<KeyGroup> run_key_groups(const KeyTable* table) {
  constexpr std::pair<AppliesTo, std::string_view> kTitles[] = {
      {AppliesTo::all, "Keys of every case"},
      {AppliesTo::tensors, "Keys of ops, expressions, graphs, models and functions"},
      {AppliesTo::networks, "Keys of graphs and models"},
      {AppliesTo::functions, "Keys of functions"},
      {AppliesTo::commands, "Keys of commands"},
  };
  std::vector<KeyGroup> groups;
  for (const auto& [applies_to, title] : kTitles) {
    KeyGroup group{std::string(title)};
    for (const RunKey& each : run_keys()) {
      if (each.applies_to == applies_to && (!table || table->find(each.key.name))) add_lines(group.lines, each.key, "");
    }
    if (!group.lines.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

std::string_view help_of(const KeyTable& table) {
  if (table.kind == Kind::op) return find_op(table.subject)->help;
  if (table.subject == kOnnxSubject) return "Any ONNX file, as `model: path/file.onnx`";
  if (table.subject == kLanguageSubject)
    return "A language model: a built-in shape such as `model: llama-3.2-1b`, a folder with config.json, or "
           "`hf:ORG/NAME`";
  return table.kind == Kind::model ? find_model(table.subject)->help : kind_key(table.kind).help;
}

std::string signature_of(const KeyTable& table) {
  std::vector<std::string> parts;
  for (const Key& key : table.own_keys) {
    const std::string fallback = default_text(key);
    parts.push_back(key.is_required()  ? std::string(key.name)
                    : fallback.empty() ? fmt::format("[{}]", key.name)
                                       : fmt::format("{}={}", key.name, fallback));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool has_only_a_shape(const KeyTable& table) { return table.own_keys.size() == 1 && table.own_keys[0].name == "shape"; }

std::string example_of(const KeyTable& table) {
  if (table.kind == Kind::command) return "{command: sleep 0.1}";
  if (table.subject == kOnnxSubject) return "{model: encoder.onnx, batch: 8, dims: {sequence_length: 128}}";
  if (table.subject == kLanguageSubject) return "{model: smollm2-135m, weights: int4, phase: decode}";
  if (table.kind == Kind::function) return "{function: ./mine.py:add_rmsnorm, inputs: {x: 8x64, y: 8x64, scale: 64}}";
  if (table.kind == Kind::graph) return "{graph: {inputs: {x: 8x64}, nodes: [{op: linear, features: 32}, {op: relu}]}}";
  std::string example =
      fmt::format("{{{}: {}", kind_key(table.kind).name, table.kind == Kind::expr ? "sigmoid(x) * y" : table.subject);
  for (const Key& key : table.own_keys) {
    const int spatial_axes = table.kind == Kind::op ? find_op(table.subject)->spatial_axes : 0;
    if (is_in_example(table, key)) example += fmt::format(", {}: {}", key.name, sample_of(key, spatial_axes));
  }
  return example + "}";
}

std::string reference_page() {
  std::vector<KeyLine> kinds;
  for (const Kind kind : kKinds) add_lines(kinds, kind_key(kind), "");
  std::vector<std::string> not_in_ids;
  for (const RunKey& each : run_keys()) {
    if (each.effect == Effect::measuring) not_in_ids.push_back(fmt::format("`{}`", each.key.name));
  }
  std::string page = fmt::format(
      "# Keys and ops\n\n"
      "Every key, op and model. [Suites](suites.md) explains sweeps, defaults and how to write values, and\n"
      "[Supported ops](support.md) which devices and dtypes run each op. Ops mean what they mean in PyTorch.\n\n"
      "This page is generated by `tbench ops --markdown`.\n\n"
      "## What a case runs\n\n"
      "A case has exactly one of `op`, `expr`, `graph`, `model`, `function` and `command`. An `expr` also needs a\n"
      "`shape` or `inputs`, and a `function` takes `inputs`.\n\n{}",
      markdown_table(kinds));
  for (const KeyGroup& group : run_key_groups(nullptr)) {
    page += fmt::format("\n## {}\n\n{}", group.title, markdown_table(group.lines));
  }
  return page + fmt::format(
                    "\n## Keys that are not part of an id\n\n{}.\n\n## Models\n{}\n## Ops\n{}\n"
                    "### Ops that take only `shape`\n\n{}",
                    fmt::join(not_in_ids, ", "), subject_sections(Kind::model), subject_sections(Kind::op),
                    table_of_plain_ops());
}

}  // namespace tbench::suite
