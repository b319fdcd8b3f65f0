#pragma once

#include <filesystem>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "base/process.hpp"

namespace tbench::capture {

/// A file of any size, a pipe, or `-` for stdin, read piece by piece. `gzip` unpacks a file that it made.
/// Whatever fails throws a UsageError.
class InputStream : public std::streambuf {
 public:
  explicit InputStream(const std::filesystem::path& file);

  /// The first megabyte, until reading goes past that.
  std::string_view start() const { return piece_; }

 protected:
  int_type underflow() override;

 private:
  void read_piece();
  void unpack();

  Descriptor source_;
  bool has_ended_ = false;
  std::unique_ptr<Process> unpacker_;
  std::string piece_;
};

}  // namespace tbench::capture
