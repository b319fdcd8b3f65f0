#include "suite/expand/entries.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "suite/expand/document.hpp"
#include "suite/expand/mapping_entries.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/limits.hpp"
#include "suite/shipped.hpp"
#include "suite/values/variables.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench::suite {
namespace {

namespace fs = std::filesystem;
using Defaults = std::shared_ptr<const std::vector<WrittenKey>>;

/// What the paths in a file are relative to. For a pipe that is the current folder.
fs::path folder_of(const fs::path& file) { return is_stream(file) ? fs::path() : file.parent_path(); }

class EntryReader {
 public:
  EntryReader(YamlStore& store, Mistakes& mistakes) : store_(store), mistakes_(mistakes) {}

  Entries read(const Selection& selection) {
    const auto no_defaults = std::make_shared<const std::vector<WrittenKey>>();
    std::vector<std::string> names;
    for (const std::string& argument : selection.suites) {
      attempt({&flag_source(argument)}, "", [&] {
        if (is_onnx_path(argument)) return names.push_back(add_model(argument, no_defaults));
        const fs::path path = suite_file(argument);
        names.push_back(name_of(add_file(path, no_defaults), path));
      });
    }
    for (const std::string& text : selection.cases) {
      const Source& source = flag_source("--case");
      attempt({&source}, "", [&] { add_cases(store_.parse(text, source, mistakes_), no_defaults); });
    }
    for (const Override& flag : selection.overrides) add_override(flag);
    result_.name = names.empty() ? "cases" : fmt::format("{}", fmt::join(names, "+"));
    return std::move(result_);
  }

 private:
  void attempt(Place place, std::string_view key, const std::function<void()>& step) {
    try {
      step();
    } catch (const UsageError& error) {
      mistakes_.add(place, key, error);
    }
  }

  const Source& flag_source(const std::string& name) { return store_.add_source(name, fs::current_path()); }

  std::string name_of(const Yaml* root, const fs::path& path) {
    std::string name = is_utf8(path.stem().native()) ? path.stem().string() : "suite";
    if (const Yaml* written = root ? root->find("name") : nullptr) {
      attempt(written->place, "name", [&] { name = text_of(*written); });
    }
    return name;
  }

  /// As the case `{model: PATH}`. Returns the suite's name.
  std::string add_model(const std::string& path, const Defaults& defaults) {
    const Place place{&flag_source(path)};
    const Yaml::Entry model{&store_.scalar("model", place), &store_.scalar(escape_variables(path), place)};
    add_cases(store_.add({.kind = Yaml::Kind::mapping, .place = place, .entries = {model}}), defaults);
    return name_of(nullptr, path);
  }

  /// Null for a file that was found bad earlier.
  const Yaml* parse_once(const fs::path& path, const fs::path& canonical) {
    const auto [known, is_new] = parsed_.try_emplace(canonical);
    if (!is_new) return known->second;
    std::error_code error;
    const Source& source = store_.add_source(path.string(), fs::canonical(fs::current_path() / folder_of(path), error));
    const Yaml& root = read_document(path, source, store_, mistakes_);
    result_.files.push_back(canonical);
    return known->second = &root;
  }

  const Yaml* add_file(const fs::path& path, const Defaults& inherited) {
    std::error_code error;
    fs::path canonical = fs::canonical(path, error);
    // A pipe has no such path.
    if (error) canonical = fs::absolute(path);
    if (std::ranges::count(including_, canonical) > 0) {
      throw UsageError("{} includes itself, directly or through another file; remove this include",
                       shown(path.string()));
    }
    if (including_.size() == kMaxDepth) throw UsageError("includes nest past the limit of {} levels", kMaxDepth);
    const Yaml* root = parse_once(path, canonical);
    if (!root) return nullptr;
    including_.push_back(canonical);
    const Defaults defaults = with_defaults(root->find("defaults"), inherited);
    for (const auto& [key, value] : root->entries) {
      if (key->text == "cases") add_cases(*value, defaults);
      if (key->text == "build") add_build(*value);
      if (key->text == "include") add_includes(*value, folder_of(path), defaults);
    }
    including_.pop_back();
    return root;
  }

  void add_build(const Yaml& command) {
    if (!command.is_scalar() || trimmed(command.text).empty()) {
      mistakes_.add(command.place, "build",
                    fmt::format("this is {}; write one shell command, such as `cmake -B out && make -C out`",
                                described(command)));
    } else if (std::ranges::count(result_.builds, command.text) == 0) {
      result_.builds.push_back(command.text);
    }
  }

  void add_includes(const Yaml& paths, const fs::path& folder, const Defaults& defaults) {
    for (const Yaml* path : paths.as_list()) {
      // Files that each include the next twice would never end.
      if (++inclusions_ > kMaxInclusions) {
        return mistakes_.add(path->place, "include", kTooManyInclusions);
      }
      attempt(path->place, "include", [&] { add_file(folder / text_of(*path), defaults); });
    }
  }

  Defaults with_defaults(const Yaml* mapping, const Defaults& inherited) {
    if (!mapping || mapping->is_empty()) return inherited;
    if (!mapping->is_mapping()) {
      mistakes_.add(mapping->place, "defaults", fmt::format("this is {}; write a mapping", described(*mapping)));
    }
    auto merged = std::make_shared<std::vector<WrittenKey>>(*inherited);
    for (const Yaml::Entry& entry : mapping->entries) {
      if (entry.key->text == "each") {
        mistakes_.add(entry.key->place, "each", "cannot be a default; put it in a case");
      } else if (!is_case_key(entry.key->text)) {
        refuse_key(entry, all_key_names(), "a case", mistakes_);
      } else {
        replace_or_add(*merged, {entry, static_cast<int>(including_.size())});
      }
    }
    return merged;
  }

  void add_cases(const Yaml& cases, const Defaults& defaults) {
    if (cases.is_empty() || (cases.is_list() && cases.items.empty())) {
      return mistakes_.add(cases.place, "cases", "there are none; list some, as in `- {op: relu, shape: 1024}`");
    }
    for (const Yaml* item : cases.as_list()) {
      if (result_.entries.size() >= kMaxCases) {
        mistakes_.add(item->place, "cases", kTooManyCases);
        inclusions_ = kMaxInclusions;
        return;
      }
      if (item->is_mapping()) {
        result_.entries.push_back({item, defaults});
      } else {
        mistakes_.add(item->place, "",
                      fmt::format("a case is a mapping such as {{op: relu, shape: 1024}}, with a space after each "
                                  "colon, and this is {}",
                                  described(*item)));
      }
    }
  }

  void add_override(const Override& flag) {
    const Source& source = flag_source(flag.flag);
    attempt({&source}, "", [&] {
      if (!is_case_key(flag.key) && !entry_name(flag.key)) {
        const auto meant = meant_key(flag.key, all_key_names());
        throw UsageError("a case has no key {}; {}", shown(flag.key),
                         meant ? fmt::format("did you mean {}?", *meant) : "`tbench ops` lists the keys");
      }
      if (!is_utf8(flag.value)) throw UsageError("the value is not UTF-8; use a terminal that is");
      // The shell has taken the quotes, so anything but a list or a mapping is the text itself.
      const std::string_view text = trimmed(flag.value);
      const bool is_yaml = text.empty() || text.starts_with('[') || text.starts_with('{');
      const Yaml& value = is_yaml ? store_.parse(flag.value, source, mistakes_) : store_.scalar(flag.value, {&source});
      replace_or_add(result_.overrides, {{&store_.scalar(flag.key, {&source}), &value}, WrittenKey::kFlag});
    });
  }

  static void replace_or_add(std::vector<WrittenKey>& all, const WrittenKey& written_key) {
    std::erase_if(all, [&](const WrittenKey& other) { return other.name() == written_key.name(); });
    all.push_back(written_key);
  }

  YamlStore& store_;
  Mistakes& mistakes_;
  Entries result_;
  std::map<fs::path, const Yaml*> parsed_;
  std::vector<fs::path> including_;
  size_t inclusions_ = 0;
};

}  // namespace

Entries read_entries(const Selection& selection, YamlStore& store, Mistakes& mistakes) {
  if (selection.suites.empty() && selection.cases.empty()) {
    throw UsageError(
        "there is nothing to run; name a suite, such as `quick`, or give --case '{{op: relu, shape: 1024}}'");
  }
  return EntryReader(store, mistakes).read(selection);
}

}  // namespace tbench::suite
