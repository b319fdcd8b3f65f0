#pragma once

#include <span>
#include <string>
#include <vector>

#include "suite/keys/key_table.hpp"

// The key tables in words, for `tbench ops` and docs/reference.md.
namespace tbench::suite {

/// A key, or a key of its mapping such as `metric.regex`.
struct KeyLine {
  std::string name;
  std::string values;
  std::string default_value;
  std::string help;
};

struct KeyGroup {
  std::string title;
  std::vector<KeyLine> lines;
};

/// Names under the text that they share, in the order of their first appearance.
using NamesByText = std::vector<std::pair<std::string, std::vector<std::string_view>>>;
void add_name(NamesByText& groups, const std::string& text, std::string_view name);

std::vector<KeyLine> lines_of(std::span<const Key> keys);

/// The run keys by who takes them: those of `table`, or all if it is null.
std::vector<KeyGroup> run_key_groups(const KeyTable* table);

std::string_view help_of(const KeyTable& table);
/// Its own keys on one line, such as `m, n, k, batch=1`.
std::string signature_of(const KeyTable& table);
bool has_only_a_shape(const KeyTable& table);
/// A small case of it, for `--case`.
std::string example_of(const KeyTable& table);

/// All of docs/reference.md.
std::string reference_page();

}  // namespace tbench::suite
