#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace tbench {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // a pipe must not block
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) throw UsageError("{}", std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw UsageError("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "no regular file");
  if (status.st_size == 0) throw UsageError("it is empty");
  size_ = status.st_size;
  void* start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw UsageError("{}", std::strerror(errno));
  mapping_ = {start, [size = size_](void* mapping) { munmap(mapping, size); }};
}

void MappedFile::release_pages() const { madvise(mapping_.get(), size_, MADV_DONTNEED); }

}  // namespace tbench
