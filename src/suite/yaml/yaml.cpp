#include "suite/yaml/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <unordered_map>

#include "base/text.hpp"
#include "suite/limits.hpp"
#include "suite/yaml/yaml_text.hpp"

namespace tbench::suite {
namespace {

/// A node with what it would measure were its aliases written out.
struct Built {
  const Yaml* node = nullptr;
  size_t bytes = 0;
  size_t height = 0;
  bool plain = false;

  bool is_merge_key() const { return plain && node->text == "<<"; }
};

struct Collection {
  Yaml* node;
  YAML::anchor_t anchor;
  bool flow;
  std::vector<Built> children;
};

int open_brackets(std::string_view text) { return std::ranges::count(text, '(') - std::ranges::count(text, ')'); }

/// Builds the tree from yaml-cpp's events. Its own tree takes repeated keys silently, and has no bound on aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::deque<Yaml>& nodes, const Source& source, Mistakes& mistakes)
      : nodes_(nodes), source_(source), mistakes_(mistakes) {}

  const Yaml& root() { return root_ ? *root_ : nodes_.emplace_back(Yaml::Kind::empty, Place{&source_, 1, 1}); }

  void OnDocumentStart(const YAML::Mark&) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of whatever follows it, so its key's place serves better.
    const bool is_value = !open_.empty() && open_.back().node->is_mapping() && open_.back().children.size() % 2 == 1;
    const Place place = is_value ? open_.back().children.back().node->place : place_of(mark);
    add({&nodes_.emplace_back(Yaml::Kind::empty, place), kNodeBytes}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!is_utf8(text)) throw Mistake(place_of(mark), "this text is not UTF-8; save the file as UTF-8");
    if (text.find('\0') != std::string::npos) throw Mistake(place_of(mark), "a value cannot hold a NUL; remove it");
    Yaml& node = start(Yaml::Kind::scalar, mark, tag);
    node.text = unmask_variables(text);
    add({&node, kNodeBytes + text.size(), 0, tag == "?"}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Mistake(place_of(mark), "this alias refers to itself; write the value out");
    aliased_bytes_ += found->second.bytes;
    if (aliased_bytes_ > kMaxAliasBytes) {
      throw Mistake(place_of(mark), "aliases expand past the limit of {} MB; nest fewer of them",
                    kMaxAliasBytes / kMegabyte);
    }
    if (open_.size() + found->second.height > kMaxDepth) throw too_deep(place_of(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open({&start(Yaml::Kind::list, mark, tag), anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open({&start(Yaml::Kind::mapping, mark, tag), anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static constexpr size_t kNodeBytes = 8;

  Place place_of(const YAML::Mark& mark) const { return {&source_, mark.line + 1, mark.column + 1}; }

  Yaml& start(Yaml::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw Mistake(place_of(mark), "the YAML tag {} means nothing in a suite; remove it, or quote the value",
                    shown(tag));
    }
    return nodes_.emplace_back(kind, place_of(mark));
  }

  void open(Collection collection) {
    if (open_.size() == kMaxDepth) throw too_deep(collection.node->place);
    open_.push_back(std::move(collection));
  }

  void add(const Built& built, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
    if (open_.empty()) return add_document(*built.node);
    Collection& parent = open_.back();
    parent.children.push_back(built);
    if (parent.node->is_list() && parent.children.size() > kMaxCases) {
      throw Mistake(parent.node->place, "this list goes {}", kTooManyCases);
    }
  }

  void add_document(const Yaml& node) {
    if (node.is_empty()) return;
    if (root_) throw Mistake(node.place, "a second YAML document starts here; give it a file, and `include` that");
    root_ = &node;
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    Built built{done.node, kNodeBytes, 1};
    for (const Built& child : done.children) {
      built.bytes += child.bytes;
      built.height = std::max(built.height, child.height + 1);
    }
    if (done.flow) done.children = rejoined(done.children, done.node->is_mapping());
    if (done.node->is_mapping()) {
      fill_mapping(*done.node, done.children);
    } else {
      for (const Built& child : done.children) done.node->items.push_back(child.node);
    }
    add(built, done.anchor);
  }

  /// Inside `{...}` and `[...]` YAML cuts `pow(x, 2)`, `(8, 64)` and `0,05` at the comma. Nobody means that.
  std::vector<Built> rejoined(const std::vector<Built>& children, bool is_mapping) {
    std::vector<Built> kept;
    for (size_t next = 0; next < children.size();) {
      Built& value = kept.emplace_back(children[next++]);
      if (!value.plain || (is_mapping && next % 2 == 1)) continue;
      Yaml* whole = nullptr;
      for (int open = open_brackets(value.node->text); next < children.size(); next += is_mapping ? 2 : 1) {
        const Yaml& piece = *children[next].node;
        if (!children[next].plain || (is_mapping && !children[next + 1].node->is_empty())) break;
        if (open <= 0 && !(is_mapping && piece.text.find_first_of("0123456789") == 0)) break;
        if (!whole) value.node = whole = &nodes_.emplace_back(*value.node);
        whole->text += (open > 0 ? ", " : ",") + piece.text;
        open += open_brackets(piece.text);
      }
    }
    return kept;
  }

  void fill_mapping(Yaml& mapping, const std::vector<Built>& children) {
    std::unordered_map<std::string_view, const Yaml*> keys;
    for (size_t i = 0; i < children.size(); i += 2) {
      const Yaml& key = *children[i].node;
      if (!key.is_scalar()) throw Mistake(key.place, "a key must be a word, and this is {}", described(key));
      if (children[i].is_merge_key()) continue;
      if (const auto [first, added] = keys.emplace(key.text, &key); !added) {
        mistakes_.add(key.place, "",
                      fmt::format("{} is given twice, on line {} and on line {}; remove one", shown(key.text),
                                  first->second->place.line, key.place.line));
      }
    }
    for (size_t i = 0; i < children.size(); i += 2) {
      const Yaml* key = children[i].node;
      if (!children[i].is_merge_key()) {
        if (keys.at(key->text) == key) mapping.entries.push_back({key, children[i + 1].node});
        continue;
      }
      for (const Yaml* other : children[i + 1].node->as_list()) {
        if (!other->is_mapping()) throw Mistake(key->place, "`<<` merges mappings, as in `<<: *common`");
        for (const Yaml::Entry& entry : other->entries) {
          if (keys.emplace(entry.key->text, entry.key).second) mapping.entries.push_back(entry);
        }
      }
    }
  }

  std::deque<Yaml>& nodes_;
  const Source& source_;
  Mistakes& mistakes_;
  const Yaml* root_ = nullptr;
  std::vector<Collection> open_;
  std::unordered_map<YAML::anchor_t, Built> anchors_;
  size_t aliased_bytes_ = 0;
};

}  // namespace

const Yaml* Yaml::find(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.key->text == key; });
  return found == entries.end() ? nullptr : found->value;
}

const Source& YamlStore::add_source(std::string name, std::filesystem::path folder) {
  return sources_.emplace_back(std::move(name), std::move(folder), sources_.size());
}

const Yaml& YamlStore::parse(std::string text, const Source& source, Mistakes& mistakes) {
  std::istringstream stream(prepared_for_parsing(std::move(text), source));
  TreeBuilder builder(nodes_, source, mistakes);
  try {
    YAML::Parser parser(stream);
    // On some stray characters yaml-cpp yields empty documents for ever.
    for (size_t documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxDepth) throw Mistake({&source, 1, 1}, "this is not valid YAML; look for a stray comma");
    }
  } catch (const YAML::Exception& error) {
    throw syntax_mistake(stream.view(), {&source, error.mark.line + 1, error.mark.column + 1}, error.msg);
  }
  return builder.root();
}

const Yaml& YamlStore::scalar(std::string text, Place place) {
  return nodes_.emplace_back(Yaml::Kind::scalar, place, std::move(text));
}

std::string described(const Yaml& value) {
  if (value.is_scalar()) return shown(value.text);
  return value.is_list() ? "a list" : value.is_mapping() ? "a mapping" : "empty";
}

std::string flow_scalar(std::string_view text) {
  const auto is_safe = [](char c) { return is_word_character(c) || c == '.' || c == '/' || c == '%' || c == '-'; };
  const bool plain = !text.empty() && std::ranges::all_of(text, is_safe) && !text.starts_with('%') &&
                     !text.ends_with('-') && lower_case(text) != "null";
  if (plain) return std::string(text);
  return nlohmann::ordered_json(text).dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace tbench::suite
