#include "run/supervisor/named_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/user_code.hpp"
#include "machine/system_files.hpp"
#include "onnx/model_file.hpp"
#include "run/process/launcher.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// As a shell splits a line, with nothing expanded.
std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '\\' && quote == 0 && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && std::string_view(" \t\r\n;&|<>()`").find(c) != std::string_view::npos) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// With what an argument holds: the script of `sh -c`, or the file of `--config=FILE`.
std::vector<std::string> words_of_step(const Params& params, const std::string& key) {
  std::vector<std::string> words;
  for (const std::string& argument : params.is_text(key) ? shell_words(params.text(key)) : params.texts(key)) {
    std::vector<std::string> inner = shell_words(argument);
    if (inner.size() != 1 || inner[0] != argument) inner.insert(inner.begin(), argument);
    for (const std::string& word : inner) {
      words.push_back(word);
      if (const size_t equals = word.find('='); equals != std::string::npos) words.push_back(word.substr(equals + 1));
    }
  }
  return words;
}

class FileFinder {
 public:
  explicit FileFinder(const Params& params)
      : params_(params), environment_(environment_of(params)), folder_(params.has("cwd") ? params.text("cwd") : "") {}

  std::vector<NamedFile> find() && {
    const Params data = params_.has("data") ? params_.mapping("data") : Params();
    for (const std::string& input : data.keys()) {
      if (data.mapping(input).has("file")) add("data." + input, data.mapping(input).text("file"));
    }
    if (has_onnx_model(params_)) add_model();
    if (has_language_model(params_)) add_language_model();
    if (const std::optional<UserFunction> reference = function_in(params_, "reference"))
      add("reference", reference->file);
    for (const auto& [name, value] : environment_) {
      const std::vector<std::string> items = pieces_of(value, name == "LD_PRELOAD" ? ": " : ":");
      for (size_t index = 0; index < items.size(); ++index)
        add(fmt::format("env.{}[{}]", name, index), folder_ / items[index]);
    }
    for (const char* key : {"setup", "command", "teardown"}) {
      if (params_.has(key)) add_step(key);
    }
    return std::move(files_);
  }

 private:
  void add(std::string place, fs::path path) {
    if (std::error_code absent; fs::is_regular_file(path, absent))
      files_.push_back({std::move(place), std::move(path)});
  }

  void add_model() {
    static std::mutex mutex;  // the hosts of a fleet ask at once
    const std::lock_guard lock(mutex);
    if (params_.has("runtime")) add("runtime", params_.text("runtime"));
    add("model", params_.text("model"));
    try {
      const std::vector<fs::path> files = onnx::ModelFile::open(params_.text("model"))->files();
      for (size_t index = 1; index < files.size(); ++index) add(fmt::format("model[{}]", index), files[index]);
    } catch (const UsageError&) {
      return;  // it has been damaged since the suite was read, which its worker will say
    }
  }

  void add_language_model() {
    try {
      for (const fs::path& file : language_model_files(params_)) add("model/" + file.filename().string(), file);
    } catch (const UsageError&) {
      return;  // as above
    }
  }

  void add_step(const std::string& key) {
    std::vector<std::string> words = words_of_step(params_, key);
    // Past its program and script, a teardown names what it clears away, such as the log.
    if (key == "teardown") words.resize(std::min<size_t>(words.size(), 2));
    const auto own_path = environment_.find("PATH");
    fs::path folder = folder_;
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (index > 0 && words[index - 1] == "cd") folder /= word;
      add(fmt::format("{}[{}]", key, index), folder / word);
      if (word.find('/') != std::string::npos || word.starts_with('-')) continue;
      if (const auto program = find_program(word, own_path == environment_.end() ? nullptr : own_path->second.c_str()))
        add(fmt::format("{}[{}] on PATH", key, index), *program);
    }
  }

  const Params& params_;
  std::map<std::string, std::string> environment_;
  fs::path folder_;
  std::vector<NamedFile> files_;
};

}  // namespace

std::vector<NamedFile> files_named_by(const Params& params) { return FileFinder(params).find(); }

}  // namespace tbench
