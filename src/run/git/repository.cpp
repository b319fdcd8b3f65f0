#include "run/git/repository.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/utc.hpp"
#include "machine/system_files.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShallowAdvice =
    "This clone is shallow: `git fetch --unshallow` gets its history, and so does `fetch-depth: 0` on GitHub or "
    "`GIT_DEPTH: 0` on GitLab";

ProcessOutput run_git(std::vector<std::string> arguments, const fs::path& index = {}) {
  // `git status` would otherwise refresh the index, and start a file-system monitor.
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.fsmonitor=false"});
  if (!index.empty()) arguments.insert(arguments.begin(), "GIT_INDEX_FILE=" + index.string());
  return run_process({.arguments = outside_git_hooks(std::move(arguments))});
}

std::string without_line_end(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

std::vector<std::string> outside_git_hooks(std::vector<std::string> command) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})
    command.insert(command.begin(), {"-u", name});
  command.insert(command.begin(), "env");
  return command;
}

Repository Repository::around(const fs::path& folder) {
  if (!find_program("git")) throw UsageError("this needs the `git` program, which is not on PATH");
  const ProcessOutput found = run_git({"-C", folder, "rev-parse", "--show-toplevel", "--absolute-git-dir"});
  const std::vector<std::string> lines = pieces_of(found.out, "\n");
  if (!found.exit.ok() || lines.size() != 2)
    throw UsageError("{} is not in a git repository that can be used; git says: {}", folder.string(),
                     trimmed(found.err));
  return {fs::canonical(lines[0]), lines[1]};
}

ProcessOutput Repository::try_git(std::vector<std::string> arguments, const fs::path& index) const {
  arguments.insert(arguments.begin(), {"-C", root, "--git-dir", git_folder, "--work-tree", root});
  return run_git(std::move(arguments), index);
}

std::string Repository::git(std::vector<std::string> arguments, const fs::path& index) const {
  ProcessOutput output = try_git(std::move(arguments), index);
  if (!output.exit.ok()) throw Error("git {} in {}: {}", output.exit.text(), root.string(), trimmed(output.err));
  return without_line_end(std::move(output.out));
}

fs::path Repository::git_path(const std::string& name) const { return root / git({"rev-parse", "--git-path", name}); }

bool Repository::is_shallow() const { return git({"rev-parse", "--is-shallow-repository"}) == "true"; }

bool Repository::has_commit(const std::string& name) const {
  return try_git({"cat-file", "-e", name + "^{commit}"}).exit.ok();
}

std::string Repository::commit_named(const std::string& name) const {
  if (name.empty() || name.starts_with('-')) throw UsageError("{:?} is no name of a git revision", name);
  if (name.ends_with("...")) {
    const std::string branch = name.substr(0, name.size() - 3);
    if (const auto base = merge_base(commit_named(branch), commit_named("HEAD"))) return *base;
    throw UsageError("HEAD and {} have no commit in common. {}", branch, is_shallow() ? kShallowAdvice : "");
  }
  if (name.find("..") != std::string::npos) throw UsageError("{:?} is a range; name one revision", name);
  if (has_commit(name)) return git({"rev-parse", "--verify", name + "^{commit}"});
  if (name == "HEAD") throw UsageError("{} has no commit yet", root.string());
  if (has_commit("origin/" + name)) throw UsageError("git knows no revision {0:?}; did you mean origin/{0}?", name);
  std::string advice = "Check its spelling";
  if (name.find_first_of("^~@") == std::string::npos) {
    const std::string branch = name.substr(name.starts_with("origin/") ? 7 : 0);
    advice += fmt::format(", or run `git fetch origin {}` and name FETCH_HEAD", branch);
  }
  throw UsageError("git knows no revision {:?} in {}. {}{}{}", name, root.string(), advice, is_shallow() ? ". " : "",
                   is_shallow() ? kShallowAdvice : "");
}

Revision Repository::revision_of(const std::string& commit) const {
  // Unlike `git log`, this is not changed by a user's settings. It prints "commit HASH" first.
  const std::vector<std::string> lines =
      pieces_of(git({"rev-list", "-1", "--encoding=UTF-8", "--format=%H%n%ct%n%s", commit, "--"}), "\n");
  return {.commit = lines.at(1),
          .subject = lines.size() > 3 ? lines[3] : "",
          .time = utc_text(std::stoll(lines.at(2))),
          .depth = std::stoll(git({"rev-list", "--count", commit, "--"}))};
}

Revision Repository::working_revision() const {
  Revision revision = revision_of("HEAD");
  revision.dirty = !git({"status", "--porcelain", "--untracked-files=no"}).empty();
  return revision;
}

std::vector<std::string> Repository::line_of_descent(const std::string& first, const std::string& last) const {
  std::map<std::string, std::vector<std::string>> between{{first, {}}};
  for (const std::string& line :
       pieces_of(git({"rev-list", "--ancestry-path", "--parents", first + ".." + last, "--"}), "\n")) {
    const std::vector<std::string> commits = pieces_of(line, " ");
    between[commits.at(0)].assign(commits.begin() + 1, commits.end());
  }
  std::vector<std::string> line{last};
  while (line.back() != first) {
    const std::vector<std::string> parents = between[line.back()];
    const auto next = std::ranges::find_if(parents, [&](const std::string& one) { return between.contains(one); });
    if (next == parents.end()) return {};
    line.push_back(*next);
  }
  std::ranges::reverse(line);
  return line;
}

std::vector<std::string> Repository::parents_of(const std::string& commit) const {
  return pieces_of(git({"rev-parse", commit + "^@"}), "\n");
}

std::optional<std::string> Repository::merge_base(const std::string& one, const std::string& other) const {
  const ProcessOutput base = try_git({"merge-base", one, other});
  return base.exit.ok() ? std::optional(without_line_end(base.out)) : std::nullopt;
}

std::optional<Revision> revision_around(const fs::path& folder) try {
  return Repository::around(folder).working_revision();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tbench
