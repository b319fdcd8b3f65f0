#include "cli/ops.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "suite/key_reference.hpp"
#include "suite/scalars.hpp"

namespace tbench {
namespace {

using namespace suite;

struct OpsFlags {
  std::optional<std::string> name;
  bool markdown = false;
};

/// Every op and model has a kernel on both devices, so this holds for all of them.
constexpr std::string_view kSupport =
    "Devices and dtypes\n"
    "  cpu   f32, and bf16 and f16 where the CPU has them\n"
    "  cuda  f32, tf32, bf16, f16\n"
    "  `tbench plan` says whether this machine can do a case.\n";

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
    if (signature_of(table) == "shape") {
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
  fmt::print("{}\n`tbench ops NAME` explains every key of an op or model, or of `expr`, `graph` or `command`.\n",
             kSupport);
}

void print_subject(const std::string& name) {
  std::vector<std::string_view> subjects;
  for (const KeyTable& table : key_tables()) subjects.push_back(table.subject);
  const KeyTable& table = *std::ranges::find(key_tables(), parse_choice(name, subjects), &KeyTable::subject);

  fmt::print("{}: {}\n\n", table.subject, help_of(table));
  const std::vector<KeyLine> own = lines_of(table.kind == Kind::graph ? kind_key(Kind::graph).fields : table.own_keys);
  if (!own.empty()) print_keys({"Its own keys", own});
  if (table.kind != Kind::command) fmt::print("{}\n", kSupport);
  for (const KeyGroup& group : run_key_groups(&table)) print_keys(group);
}

int ops(const OpsFlags& flags) {
  if (flags.markdown && flags.name) throw UsageError("--markdown prints the whole reference; give no NAME with it");
  if (flags.markdown) {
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
      .examples = {"tbench ops", "tbench ops conv2d  # every key that such a case takes"},
      .options = {{"NAME", &flags->name, "NAME", "An op, a model, or one of expr, graph and command"},
                  {"--markdown", &flags->markdown, "", "Print the whole reference as Markdown"}},
      .run = [flags] { return ops(*flags); },
  };
}

}  // namespace tbench
