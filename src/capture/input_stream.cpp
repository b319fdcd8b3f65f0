#include "capture/input_stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tbench::capture {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

}  // namespace

InputStream::InputStream(const std::filesystem::path& file)
    : source_(file == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!source_.is_open()) throw UsageError("cannot open it: {}", std::strerror(errno));
  read_piece();
  if (piece_.starts_with("\x1f\x8b")) unpack();
  // PowerShell's `>` writes UTF-16, which is decoded whole.
  std::string text = piece_;
  while ((text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) && !piece_.empty()) {
    if (text.size() > kLargestFileBytes) throw UsageError("it is too large to be read as UTF-16; convert it to UTF-8");
    read_piece();
    text += piece_;
  }
  piece_ = as_utf8(std::move(text));
  setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
}

void InputStream::unpack() {
  if (lseek(source_.get(), 0, SEEK_SET) != 0) throw UsageError("a pipe cannot be unpacked here; put zcat before it");
  if (!find_program("gzip")) throw UsageError("it is packed, and there is no gzip on PATH; install that, or unpack it");
  Channel channel = pipe_from_child();
  unpacker_ = std::make_unique<Process>(
      ProcessSpec{.arguments = {"gzip", "-dc"},
                  .descriptors = {{STDIN_FILENO, source_.get()}, {STDOUT_FILENO, channel.theirs.get()}}});
  channel.theirs.close();
  source_ = std::move(channel.ours);
  has_ended_ = false;
  read_piece();
}

void InputStream::read_piece() {
  piece_.resize(kPieceBytes);
  size_t size = 0;
  while (size < kPieceBytes && !has_ended_) {
    const ssize_t count = read(source_.get(), piece_.data() + size, kPieceBytes - size);
    if (count < 0 && errno != EINTR) throw UsageError("cannot read it: {}", std::strerror(errno));
    has_ended_ = count == 0;
    if (count > 0) size += count;
  }
  piece_.resize(size);
  if (has_ended_ && unpacker_ && !unpacker_->wait().ok()) throw UsageError("gzip finds it damaged or cut short");
}

InputStream::int_type InputStream::underflow() {
  read_piece();
  setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
  return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
}

}  // namespace tbench::capture
