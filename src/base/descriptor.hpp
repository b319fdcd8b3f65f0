#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace tbench {

/// Owns a file descriptor. Those made here are closed on exec.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

/// The two ends of a pipe or of a pair of sockets: one to keep, and one to give to a child.
struct Channel {
  Descriptor ours;
  Descriptor theirs;
};
Channel pipe_from_child();
Channel two_way_channel();

/// Points any of stdin, stdout and stderr that is closed to /dev/null, so that no pipe or file takes its number.
void reserve_standard_descriptors();

/// Waits for data and appends what one read gives. False at the end of the input, or on an error.
bool read_some(int descriptor, std::string& buffer);
/// False, with errno set, if not all could be written.
bool write_all(int descriptor, std::string_view data);

}  // namespace tbench
