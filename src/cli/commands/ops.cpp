#include "cli/commands/ops.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "run/op_support.hpp"
#include "run/supervisor/planner.hpp"
#include "suite/keys/key_reference.hpp"
#include "suite/suite.hpp"
#include "suite/values/words.hpp"
#include "workloads/workload.hpp"

namespace tbench {
namespace {

using namespace suite;

struct OpsFlags {
  std::optional<std::string> name;
  bool markdown = false;
  bool support = false;
};

/// Breaks `text` at spaces, and indents all lines but the first.
std::string wrapped(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 110;
  std::string lines;
  while (indent + text.size() > kWidth) {
    const size_t space = text.rfind(' ', kWidth - indent);
    if (space == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, space), "", indent);
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

void print_line(std::string_view name, std::string_view text) {
  constexpr size_t kIndent = 22;
  fmt::print("  {:{}} {}\n", name, kIndent - 3, wrapped(text, kIndent));
}

void print_keys(const KeyGroup& group) {
  fmt::print("{}\n", group.title);
  for (const auto& [name, values, fallback, help] : group.lines) {
    const std::string note = fallback.empty() ? "" : fallback == "required" ? "; required" : "; default " + fallback;
    print_line(name, help);
    print_line("", fmt::format("({}{})", values, note));
  }
  fmt::print("\n");
}

void print_subjects(std::string_view title, Kind kind) {
  fmt::print("{}\n", title);
  std::vector<std::string_view> plain;
  for (const KeyTable& table : key_tables()) {
    if (table.kind != kind) continue;
    if (has_only_a_shape(table)) {
      plain.push_back(table.subject);
    } else {
      print_line(table.subject, help_of(table));
      print_line("", signature_of(table));
    }
  }
  if (!plain.empty()) print_line("with only a shape:", fmt::format("{}", fmt::join(plain, ", ")));
  fmt::print("\n");
}

void print_overview() {
  print_subjects("Ops, with their keys and defaults", Kind::op);
  print_subjects("Models", Kind::model);
  fmt::print("Devices and dtypes\n");
  for (const char* key : {"device", "dtype"}) {
    print_line(key, listed(key_table(Kind::expr, "").find(key)->key->choices, "and"));
  }
  fmt::print(
      "\n`tbench ops NAME` gives every key and input of an op or model, or of `expr`, `graph`, `function` or\n"
      "`command`, and the devices and dtypes that can run it here.\n");
}

/// Under the names that `data` takes, and in the order that a user's kernel gets them. A network's weights are too
/// many.
void print_inputs(const std::string& example, Kind kind) {
  const Graph graph = build_workload(load_suite({.cases = {example}}).cases.front().params).graph;
  const bool is_network = kind == Kind::model || kind == Kind::graph;
  std::vector<std::string> inputs;
  for (const Tensor& tensor : graph.tensors) {
    if (is_network ? tensor.role != Role::input : !tensor.is_source()) continue;
    inputs.push_back(fmt::format("{} ({})", tensor.name, shape_text(tensor.shape)));
  }
  print_line("inputs, in order", fmt::format("{}", fmt::join(inputs, ", ")));
}

/// Asks the backends, since what they can do depends on the CPU, the GPU and their libraries.
void print_support(const std::string& example, const KeyTable& table) {
  std::vector<std::string_view> taken = table.find("dtype")->key->choices;
  std::erase_if(taken, [&](std::string_view dtype) { return !graph_of(example, dtype, "forward"); });
  const std::string dtypes = fmt::format("[{}]", fmt::join(taken, ", "));
  for (const std::string device : {"cpu", "cuda"}) {
    const Suite suite = load_suite({.cases = {example}, .overrides = {{"device", device}, {"dtype", dtypes}}});
    std::vector<std::string> able;
    const std::vector<Result> plans = plan_cases(suite.cases, meet_host("", suite.cases, false), "");
    for (const Result& plan : plans) {
      if (plan.status == Status::planned) able.push_back(plan.params.text("dtype"));
    }
    print_line(device + " here",
               able.empty() ? "none: " + plans.front().reason.value_or("") : fmt::format("{}", fmt::join(able, ", ")));
  }
}

void print_example(const KeyTable& table) {
  const std::string example = example_of(table);
  fmt::print("Example: tbench run --case '{}'\n", example);
  const bool stands_for_many = table.subject == kOnnxSubject || table.subject == kLanguageSubject;
  if (table.kind != Kind::command && table.kind != Kind::function && !stands_for_many) {
    print_inputs(example, table.kind);
    print_support(example, table);
  }
  fmt::print("\n");
}

void print_subject(const std::string& name) {
  std::vector<std::string_view> subjects;
  for (const KeyTable& table : key_tables()) subjects.push_back(table.subject);
  const KeyTable& table = *std::ranges::find(key_tables(), parse_choice(name, subjects), &KeyTable::subject);

  fmt::print("{}: {}\n\n", table.subject, help_of(table));
  const std::vector<KeyLine> own = lines_of(table.kind == Kind::graph ? kind_key(Kind::graph).fields : table.own_keys);
  if (!own.empty()) print_keys({"Its own keys", own});
  print_example(table);
  for (const KeyGroup& group : run_key_groups(&table)) print_keys(group);
}

int ops(const OpsFlags& flags) {
  if (flags.markdown && flags.name) throw UsageError("--markdown prints the whole reference; give no NAME with it");
  if (flags.support && flags.name) throw UsageError("--support prints the table of all ops; give no NAME with it");
  if (flags.support) {
    fmt::print("{}", support_page());
  } else if (flags.markdown) {
    fmt::print("{}", reference_page());
  } else if (flags.name) {
    print_subject(*flags.name);
  } else {
    print_overview();
  }
  return 0;
}

}  // namespace

Command ops_command() {
  const auto flags = std::make_shared<OpsFlags>();
  return {
      .name = "ops",
      .help = "List ops and models with their keys, defaults, dtypes and devices.",
      .examples = {"tbench ops", "tbench ops conv2d  # its keys and inputs, and the dtypes that can run it here"},
      .options = {{"NAME", &flags->name, "NAME", "An op, a model, or one of expr, graph, function and command"},
                  {"--markdown", &flags->markdown, "", "Print every key, op and model as Markdown"},
                  {"--support", &flags->support, "", "Print which devices and dtypes run each op, as Markdown"}},
      .run = [flags] { return ops(*flags); },
  };
}

}  // namespace tbench
