#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "suite/case.hpp"

namespace tbench {

/// Points a case of the working tree at a checkout's files. The newest checkout settles which files come from the
/// repository. One that only the working tree has, such as an ignored data set or virtual environment, serves all
/// sides.
class Relocation {
 public:
  Relocation(std::filesystem::path working_tree, std::filesystem::path newest)
      : working_tree_(std::move(working_tree)), newest_(std::move(newest)) {}

  /// `path` itself unless it comes from the repository.
  std::filesystem::path moved(const std::filesystem::path& path, const std::filesystem::path& checkout) const;

  /// Whether anything of the case comes from the repository. A command that runs in its folder may read any of it.
  bool applies_to(const Case& one) const;
  /// For a command this also puts links into `checkout`, to the files that it names and that serve all sides.
  Case in_checkout(Case one, const std::filesystem::path& checkout) const;
  /// For a case that names the files of the newest checkout.
  Case in_working_tree(Case one) const;

  /// Throws a UsageError if the case runs a library or program that only the working tree has, since every side would
  /// then time the same code.
  void require_built_files(const Case& one) const;
  /// A file that the case needs and `checkout` lacks, from the root of the repository.
  std::optional<std::filesystem::path> lacked_by(const std::filesystem::path& checkout, const Case& one) const;

 private:
  std::optional<std::filesystem::path> place_of(const std::filesystem::path& path) const;
  bool serves_all_sides(const std::filesystem::path& place) const;
  bool is_built_here(const std::filesystem::path& file) const;
  std::string moved_text(std::string text, const std::filesystem::path& checkout) const;
  std::string moved_list(std::string_view name, const std::string& list, const std::filesystem::path& folder,
                         const std::filesystem::path& checkout) const;
  Params moved_params(const Params& params, const std::filesystem::path& checkout) const;

  std::filesystem::path working_tree_;
  std::filesystem::path newest_;
};

/// With each `from` replaced that is a whole path or the start of one.
std::string with_folder_replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace tbench
