#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "suite/yaml/mistakes.hpp"

namespace tbench::suite {

/// A YAML value with its place. Scalars stay text, since the key decides what they mean. Aliases share their node,
/// merge keys are resolved, and a mapping's keys are distinct scalars.
struct Yaml {
  enum class Kind { empty, scalar, list, mapping };
  struct Entry {
    const Yaml* key;
    const Yaml* value;
  };

  Kind kind = Kind::empty;
  Place place;
  std::string text;
  std::vector<const Yaml*> items;
  std::vector<Entry> entries;

  bool is_empty() const { return kind == Kind::empty; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_mapping() const { return kind == Kind::mapping; }
  /// Null when there is no such key.
  const Yaml* find(std::string_view key) const;
  /// A list's items, or else this value alone.
  std::vector<const Yaml*> as_list() const { return is_list() ? items : std::vector{this}; }
};

/// Owns sources and their nodes.
class YamlStore {
 public:
  const Source& add_source(std::string name, std::filesystem::path folder);

  /// Parses UTF-8. Throws a Mistake where no tree can be had, and adds lesser ones to `mistakes`.
  const Yaml& parse(std::string text, const Source& source, Mistakes& mistakes);
  const Yaml& scalar(std::string text, Place place);
  const Yaml& add(Yaml node) { return nodes_.emplace_back(std::move(node)); }

 private:
  std::deque<Source> sources_;
  std::deque<Yaml> nodes_;
};

/// "a list", "a mapping", or a scalar's text, for a message.
std::string described(const Yaml& value);

/// `text` as a scalar that is safe inside `{...}`, quoted only if it must be.
std::string flow_scalar(std::string_view text);

}  // namespace tbench::suite
