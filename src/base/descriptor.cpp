#include "base/descriptor.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace tbench {

void Descriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

Channel pipe_from_child() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", std::strerror(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel two_way_channel() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error("cannot make a pair of sockets: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void reserve_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDWR);  // gets the lowest free number
  }
}

bool read_some(int descriptor, std::string& buffer) {
  std::array<char, 1 << 16> chunk;
  ssize_t count = 0;
  do {
    errno = 0;
    count = read(descriptor, chunk.data(), chunk.size());
  } while (count < 0 && errno == EINTR);
  if (count > 0) buffer.append(chunk.data(), count);
  return count > 0;
}

bool write_all(int descriptor, std::string_view data) {
  while (!data.empty()) {
    // A socket whose reader has died must give an error, and not SIGPIPE.
    ssize_t count = send(descriptor, data.data(), data.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ENOTSOCK) count = write(descriptor, data.data(), data.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) data.remove_prefix(count);
  }
  return true;
}

}  // namespace tbench
