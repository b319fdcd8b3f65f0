#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <span>
#include <string>

namespace tbench::user {

/// Wherever a user's kernel can have put its packed weights. The ABI does not say where that is, so it is all of the
/// process's resident memory but code, the stack, and the files that were mapped before the kernel's library.
class KernelMemory {
 public:
  /// Which of the files that are mapped now are left out. A Python file has already run, and may have mapped weights.
  enum class Spares { all_files, libraries };

  /// Make it before the library is loaded.
  explicit KernelMemory(Spares spares = Spares::all_files);

  using Visitor = std::function<void(std::span<const std::byte>)>;
  /// As it is now. `visit` must free no memory.
  void for_each_range(const Visitor& visit);

 private:
  void read_mappings();

  std::set<std::string, std::less<>> own_files_;
  /// The text of /proc/self/maps. It keeps its room, since freeing memory could unmap what it lists.
  std::string mappings_;
};

}  // namespace tbench::user
