#include "run/git/project.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "run/baseline_gate.hpp"
#include "run/git/relocation.hpp"

namespace tbench {

namespace fs = std::filesystem;

Project::Project(Selection selection, const ProjectFlags& flags)
    : selection_(std::move(selection)), build_{{}, flags.quiet, flags.verbose} {
  for (const std::string& suite : selection_.suites) {
    if (is_stream(suite)) throw UsageError("{} is a pipe, and so in no repository; save the suite as a file", suite);
  }
  if (flags.build && trimmed(*flags.build).empty()) throw UsageError("--build needs a command");
  const SuiteSources sources = read_sources(selection_);
  build_.commands = flags.build ? std::vector{*flags.build} : sources.builds;
  // A suite may be kept outside the repository that it measures, so that a branch cannot change it.
  const bool is_beside_code = !sources.files.empty() && revision_around(sources.files[0].parent_path());
  const bool uses_current = sources.files.empty() || (!is_beside_code && revision_around(fs::current_path()));
  repository_ = Repository::around(uses_current ? fs::current_path() : sources.files[0].parent_path());
  if (build_.commands.empty()) load_suite(selection_);
}

Checkout Project::check_out(const Revision& revision) const {
  return {Snapshot::of_commit(repository_, revision.commit), build_, short_commit(revision.commit)};
}

Checkout Project::check_out_working_tree(std::span<const fs::path> outputs) const {
  std::vector<fs::path> left_out{cache_folder()};
  for (const fs::path& output : outputs) left_out.insert(left_out.end(), {output, previous_of(output)});
  std::error_code no_such_path;
  for (fs::path& path : left_out) path = fs::weakly_canonical(fs::absolute(path), no_such_path);
  return {Snapshot::of_working_tree(repository_, left_out), build_, "the working tree"};
}

Suite Project::suite_for(const Checkout& newest) const {
  const Relocation relocation(repository_.root, newest.root());
  Selection selection = selection_;
  selection.stand_in = [&](const fs::path& path) { return relocation.moved(path, newest.root()); };
  Suite suite = load_suite(selection);
  for (Case& one : suite.cases) {
    one = relocation.in_working_tree(std::move(one));
    relocation.require_built_files(one);
  }
  require_directions(suite.cases, "a race between revisions", 0);
  if (std::ranges::none_of(suite.cases, [&](const Case& one) { return relocation.applies_to(one); })) {
    throw UsageError(
        "no case depends on the repository {}, so there is nothing to race. A case must take its library, Python "
        "file, model, data or command from there",
        repository_.root.string());
  }
  return suite;
}

}  // namespace tbench
