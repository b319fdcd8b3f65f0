#include "run/git/snapshot.hpp"

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "machine/system_files.hpp"
#include "run/supervisor/input_files.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> records_in(std::string_view output) { return pieces_of(output, std::string_view("\0", 1)); }

struct Gitlink {
  fs::path place;
  std::string commit;
};

/// From `ls-tree -z` or `ls-files --stage -z`, whose records are "MODE [TYPE] HASH [STAGE]\tPATH".
std::vector<Gitlink> gitlinks_in(std::string_view listing) {
  std::vector<Gitlink> links;
  for (const std::string& record : records_in(listing)) {
    if (!record.starts_with("160000 ")) continue;
    const size_t tab = record.find('\t');
    const std::vector<std::string> words = pieces_of(record.substr(0, tab), " ");
    links.push_back({record.substr(tab + 1), words.at(words.at(1) == "commit" ? 2 : 1)});
  }
  return links;
}

/// Where the submodule has been moved or removed since `commit`, git still keeps its repository, by its name.
std::optional<Repository> submodule_at(const Repository& parent, const std::string& commit, const fs::path& place) {
  if (exists(parent.root / place / ".git")) return Repository::around(parent.root / place);
  const std::string prefix = "submodule.", suffix = ".path\n" + place.string();
  for (const std::string& setting :
       records_in(parent.try_git({"config", "-z", "--blob", commit + ":.gitmodules", "--list"}).out)) {
    if (!setting.ends_with(suffix)) continue;
    const std::string name = setting.substr(prefix.size(), setting.size() - prefix.size() - suffix.size());
    if (const fs::path kept = parent.git_path("modules/" + name); exists(kept / "HEAD")) return Repository{kept, kept};
  }
  return std::nullopt;
}

void mention_empty_submodule(const fs::path& place) {
  notice("tbench: the submodule {} stays empty. If it is needed, run `git submodule update --init --recursive`",
         place.string());
}

/// A build may ask git for the commit or the nearest tag, and must not find a repository around the cache.
void make_repository(const Snapshot& snapshot, const fs::path& folder) {
  const Repository& source = snapshot.repository;
  const fs::path own = folder / ".git";
  fs::create_directories(own / "refs");
  write_file(own / "objects/info/alternates", source.git_path("objects").string() + '\n');
  write_file(own / "config", snapshot.commit.size() > 40
                                 ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
                                 : "[core]\nrepositoryformatversion = 0\n");
  if (const auto shallow = read_file_if_present(source.git_path("shallow"))) write_file(own / "shallow", *shallow);
  const std::string tags = source.git({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"});
  if (!tags.empty()) write_file(own / "packed-refs", tags + '\n');
  write_file(own / "HEAD", snapshot.commit + '\n');
}

void copy_change(const Snapshot::Change& change, const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  if (fs::is_symlink(from)) return fs::copy_symlink(from, to);
  fs::copy_file(from, to);
  // It may be what an earlier build left. With a new time, `make` would take it for up to date.
  if (!change.is_tracked) fs::last_write_time(to, fs::last_write_time(from));
}

bool is_file_or_link(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  return fs::is_regular_file(status) || fs::is_symlink(status);
}

}  // namespace

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool is_machine_code(const fs::path& file) {
  char start[4] = {};
  if (std::error_code absent; fs::is_regular_file(file, absent))
    std::ifstream(file, std::ios::binary).read(start, sizeof start);
  return std::string_view(start, sizeof start) == "\177ELF";
}

Snapshot Snapshot::of_commit(const Repository& repository, const std::string& commit) {
  Snapshot snapshot{repository, commit};
  for (const Gitlink& link : gitlinks_in(repository.git({"ls-tree", "-r", "-z", commit}))) {
    const std::optional<Repository> submodule = submodule_at(repository, commit, link.place);
    if (!submodule) {
      mention_empty_submodule(repository.root / link.place);
      continue;
    }
    if (!submodule->has_commit(link.commit)) {
      throw Error("{} needs commit {} of the submodule {}. Get it with `git -C '{}' fetch origin {}`",
                  short_commit(commit), short_commit(link.commit), link.place.string(), submodule->root.string(),
                  link.commit);
    }
    snapshot.submodules.emplace_back(of_commit(*submodule, link.commit)).place = link.place;
  }
  return snapshot;
}

Snapshot Snapshot::of_working_tree(const Repository& repository, std::span<const fs::path> left_out) {
  Snapshot snapshot{repository, repository.commit_named("HEAD")};
  for (const std::string& record : records_in(repository.git(
           {"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"}))) {
    const Change change{record.substr(3), !record.starts_with("??")};
    const fs::path file = repository.root / change.path;
    const auto holds_it = [&](const fs::path& one) { return lies_within(file, one); };
    // A name that ends in a slash is a repository that someone cloned here.
    if (change.is_tracked ||
        (!record.ends_with('/') && std::ranges::none_of(left_out, holds_it) && !is_machine_code(file)))
      snapshot.changes.push_back(change);
  }
  for (const Gitlink& link : gitlinks_in(repository.git({"ls-files", "--stage", "-z"}))) {
    const fs::path folder = repository.root / link.place;
    if (exists(folder / ".git")) {
      snapshot.submodules.emplace_back(of_working_tree(Repository::around(folder), left_out)).place = link.place;
    } else {
      mention_empty_submodule(folder);
    }
  }
  return snapshot;
}

std::string Snapshot::identity() const {
  std::string text = fmt::format("{} at {:?}\n", commit, place.string());
  for (const Change& change : changes) {
    const fs::path file = repository.root / change.path;
    text += fmt::format("{:?} ", change.path.string());
    if (!is_file_or_link(file)) continue;
    text += fs::is_symlink(file)
                ? fs::read_symlink(file).string()
                : fmt::format("{:o} {}", static_cast<int>(fs::status(file).permissions()), file_fingerprint(file));
  }
  for (const Snapshot& submodule : submodules) text += '(' + submodule.identity() + ')';
  return text;
}

void Snapshot::write_to(const fs::path& folder) const {
  make_repository(*this, folder);
  // The user's repository does the writing, since it knows their filters, such as Git LFS, and can fetch what a partial
  // clone lacks. It is given another working tree and another index, and runs no hook.
  const Repository writer{folder, repository.git_folder};
  writer.git({"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null",
              "read-tree", "--reset", "-u", "--no-recurse-submodules", commit},
             folder / ".git/index");
  for (const Change& change : changes) {
    std::error_code absent;
    fs::remove_all(folder / change.path, absent);
  }
  for (const Change& change : changes) {
    const fs::path from = repository.root / change.path, to = folder / change.path;
    if (is_file_or_link(from) && !is_file_or_link(to)) copy_change(change, from, to);
  }
  for (const Snapshot& submodule : submodules) submodule.write_to(folder / submodule.place);
}

}  // namespace tbench
