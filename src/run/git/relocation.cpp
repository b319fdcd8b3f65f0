#include "run/git/relocation.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/user_code.hpp"
#include "run/git/snapshot.hpp"
#include "run/supervisor/named_files.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// A case inherits these, and they may lead to the working tree's code.
constexpr const char* kSearchPaths[] = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD"};

void replace_folder(Json& value, std::string_view from, std::string_view to) {
  if (value.is_string()) value = with_folder_replaced(value, from, to);
  if (!value.is_structured()) return;
  for (Json& part : value) replace_folder(part, from, to);
}

bool is_present(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}

fs::path real_path(const fs::path& path) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), unreadable);
  return unreadable ? fs::absolute(path) : real;
}

std::vector<NamedFile> code_and_files_of(const Params& params) {
  std::vector<NamedFile> files = files_named_by(params);
  if (const std::optional<UserFunction> function = timed_function(params)) files.push_back({"impl", function->file});
  return files;
}

/// Whether a command names the file after a `>`, `-o` or the like. What a case writes, each side must have for itself.
bool is_named_as_output(const Case& one, const fs::path& place) {
  const RE2 output(R"((>|-o\b|--out[\w-]*)[ =",\\']*[^ ]*)" + RE2::QuoteMeta(place.filename().string()));
  const Json& keys = one.params.json();
  return RE2::PartialMatch(keys.value("setup", Json()).dump() + ' ' + keys.value("command", Json()).dump(), output);
}

/// A program in a virtual environment needs all of that.
void link_into(const fs::path& checkout, const fs::path& working_tree, fs::path place) {
  if (const fs::path above = place.parent_path().parent_path(); is_present(working_tree / above / "pyvenv.cfg"))
    place = above;
  std::error_code is_there;
  fs::create_directories((checkout / place).parent_path(), is_there);
  fs::create_symlink(working_tree / place, checkout / place, is_there);
}

/// The folders that hold the packages of a Python project.
std::vector<std::string> package_folders_of(const fs::path& root) {
  std::vector<std::string> folders;
  if (!is_present(root / "pyproject.toml") && !is_present(root / "setup.py")) return folders;
  for (const fs::path& folder : {root / "src", root / "python", root}) {
    std::error_code absent;
    const auto is_package = [](const fs::directory_entry& entry) { return is_present(entry.path() / "__init__.py"); };
    if (std::ranges::any_of(fs::directory_iterator(folder, absent), is_package)) folders.push_back(folder);
  }
  return folders;
}

/// After `pip install`, with `-e` or without, every side would otherwise import the same copy.
void put_packages_before_installed_ones(Json& keys, const fs::path& checkout) {
  std::vector<std::string> folders = package_folders_of(checkout);
  if (folders.empty()) return;
  const char* inherited = std::getenv("PYTHONPATH");
  const Json& own = keys["env"]["PYTHONPATH"];
  const std::string first = own.is_string() ? own.get<std::string>() : (inherited != nullptr ? inherited : "");
  if (!first.empty()) folders.insert(folders.begin(), first);
  keys["env"]["PYTHONPATH"] = fmt::format("{}", fmt::join(folders, ":"));
}

}  // namespace

std::string with_folder_replaced(std::string text, std::string_view from, std::string_view to) {
  const auto is_in_a_name = [](char c) { return is_word_character(c) || c == '.' || c == '-'; };
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
    const bool is_whole = from.ends_with('/') || !is_in_a_name(text[at + from.size()]);
    if (is_whole) text.replace(at, from.size(), to);
    at += is_whole ? to.size() : from.size();
  }
  return text;
}

/// From the root of the working tree. The last step is not followed, since a commit may point that link elsewhere.
std::optional<fs::path> Relocation::place_of(const fs::path& path) const {
  const fs::path whole = fs::absolute(path).lexically_normal();
  for (const fs::path& spelling : {whole, real_path(whole.parent_path()) / whole.filename(), real_path(whole)}) {
    if (lies_within(spelling, working_tree_)) return spelling.lexically_relative(working_tree_);
  }
  return std::nullopt;
}

bool Relocation::serves_all_sides(const fs::path& place) const {
  if (is_present(newest_ / place) && lies_within(real_path(newest_ / place), newest_)) return false;
  return is_present(working_tree_ / place);
}

bool Relocation::is_built_here(const fs::path& file) const {
  return is_machine_code(file) && lies_within(real_path(file), working_tree_) &&
         !is_present(file.parent_path().parent_path() / "pyvenv.cfg");
}

/// A command, or one of its arguments, with each absolute path in it moved.
std::string Relocation::moved_text(std::string text, const fs::path& checkout) const {
  const std::string& root = working_tree_.native();
  for (size_t at = text.find(root); at != std::string::npos; at = text.find(root, at)) {
    const size_t length = std::min(text.find_first_of(" \t\n\"':;,|&)", at + root.size()), text.size()) - at;
    const std::string path = moved(text.substr(at, length), checkout);
    text.replace(at, length, path);
    at += path.size();
  }
  return text;
}

fs::path Relocation::moved(const fs::path& path, const fs::path& checkout) const {
  const std::optional<fs::path> place = place_of(path);
  if (!place || serves_all_sides(*place)) return path;
  return *place == "." ? checkout : checkout / *place;
}

/// A variable's value. Only in a search path is a relative item known to be a path, and then it starts from `folder`.
std::string Relocation::moved_list(std::string_view name, const std::string& list, const fs::path& folder,
                                   const fs::path& checkout) const {
  std::vector<std::string> items;
  for (const auto piece : std::views::split(list, ':')) {
    std::string& item = items.emplace_back(piece.begin(), piece.end());
    const bool is_path = name.ends_with("PATH") || item.find('/') != std::string::npos;
    if (item.starts_with('/') && is_present(item)) {
      item = moved(item, checkout);
    } else if (is_path && !folder.empty() && !item.empty() && item[0] != '/') {
      const fs::path path = folder / item;
      if (moved(path, checkout) != path && is_present(moved(path, newest_))) item = moved(path, checkout);
    } else {
      item = moved_text(item, checkout);
    }
  }
  return fmt::format("{}", fmt::join(items, ":"));
}

Params Relocation::moved_params(const Params& params, const fs::path& checkout) const {
  Json keys = params.json();
  const auto move_path = [&](Json& owner, const char* key) {
    if (owner.contains(key) && owner[key].is_string() && owner[key].get<std::string>().starts_with('/'))
      owner[key] = moved(owner[key].get<std::string>(), checkout);
  };
  const bool is_command = params.has("command");
  if (is_command && !params.has("cwd")) keys["cwd"] = fs::current_path();
  const fs::path folder = is_command ? fs::path(keys["cwd"].get<std::string>()) : fs::current_path();
  for (const char* key : {"model", "runtime", "python", "cwd"}) move_path(keys, key);
  // A command that runs in the checkout finds its relative paths there by itself.
  const bool is_in_checkout = is_command && keys["cwd"] != folder.string();
  if (is_command && !is_in_checkout && !params.has("cwd")) keys.erase("cwd");
  for (const char* key : {"impl", "function", "reference"}) {
    if (const std::optional<UserFunction> function = function_in(params, key))
      keys[key] = moved(function->file, checkout).string() + ':' + function->name;
  }
  if (params.has("data")) {
    for (Json& input : keys["data"]) move_path(input, "file");
  }
  for (const char* key : {"setup", "command", "teardown"}) {
    if (!params.has(key)) continue;
    for (Json& text : keys[key]) text = moved_text(text, checkout);  // a string is a range of itself
  }

  const Params own = params.has("env") ? params.mapping("env") : Params();
  for (const std::string& name : own.keys())
    keys["env"][name] = moved_list(name, own.text(name), is_in_checkout ? "" : folder, checkout);
  if (!is_command && !runs_in_python(params) && !timed_function(params)) return Params(std::move(keys));
  for (const char* name : kSearchPaths) {
    const char* inherited = own.has(name) ? nullptr : std::getenv(name);
    if (inherited == nullptr) continue;
    if (std::string list = moved_list(name, inherited, is_in_checkout ? "" : folder, checkout); list != inherited)
      keys["env"][name] = std::move(list);
  }
  if (is_in_checkout || (timed_function(params) && runs_in_python(params)))
    put_packages_before_installed_ones(keys, checkout);
  return Params(std::move(keys));
}

bool Relocation::applies_to(const Case& one) const {
  return moved_params(one.params, newest_).json() != one.params.json();
}

Case Relocation::in_checkout(Case one, const fs::path& checkout) const {
  if (one.is_command()) {
    for (const NamedFile& file : files_named_by(one.params)) {
      const std::optional<fs::path> place = place_of(file.path);
      if (place && serves_all_sides(*place) && !is_built_here(file.path) && !is_named_as_output(one, *place))
        link_into(checkout, working_tree_, *place);
    }
  }
  one.params = moved_params(one.params, checkout);
  return one;
}

Case Relocation::in_working_tree(Case one) const {
  Json keys = one.params.json();
  replace_folder(keys, newest_.native(), working_tree_.native());
  one.params = Params(std::move(keys));
  one.reproduce = with_folder_replaced(one.reproduce, newest_.native(), working_tree_.native());
  return one;
}

void Relocation::require_built_files(const Case& one) const {
  for (const NamedFile& file : code_and_files_of(one.params)) {
    const std::optional<fs::path> place = place_of(file.path);
    if (!place || file.place == "runtime" || file.place.ends_with("on PATH")) continue;
    const bool is_stale = serves_all_sides(*place) && is_built_here(file.path) && !one.params.has("setup") &&
                          !is_named_as_output(one, *place);
    if (!is_stale && (file.place != "impl" || is_present(moved(file.path, newest_)))) continue;
    throw UsageError(
        "{}: {} is not in git, and no build made it, so each revision cannot have its own. Give the command that makes "
        "it, as `build:` at the top of the suite or with --build",
        one.origin, place->string());
  }
}

std::optional<fs::path> Relocation::lacked_by(const fs::path& checkout, const Case& one) const {
  if (one.is_command()) return std::nullopt;  // it may do without a file that it names, such as its output
  for (const NamedFile& file : code_and_files_of(moved_params(one.params, newest_))) {
    // The files beside a model are its own to name.
    if (!lies_within(file.path, newest_) || (file.place.starts_with("model") && file.place != "model")) continue;
    fs::path place = file.path.lexically_relative(newest_);
    if (!is_present(checkout / place)) return place;
  }
  return std::nullopt;
}

}  // namespace tbench
