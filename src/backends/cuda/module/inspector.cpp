#include "backends/cuda/module/inspector.hpp"

#include <algorithm>
#include <numeric>

#include "backends/cuda/nvidia/pinned.hpp"
#include "base/parallel.hpp"

namespace tbench::cuda {
namespace {

constexpr int64_t kLargestPiece = 32 << 20;
constexpr int64_t kBlocksForMultiprocessor = 8;
/// One block is enough for a tensor with up to this many elements.
constexpr int64_t kFewElements = 1 << 14;

}  // namespace

/// As `kernels/inspection.cuh` declares it.
struct Inspector::Inspection {
  enum Kind : int64_t { integers, of_f32, of_f16, of_bf16 };
  struct Axis {
    int64_t size, stride;
  };

  explicit Inspection(const View& view) : end(element_count(view.shape)), element_bytes(size_of(view.dtype)) {
    if (is_float(view.dtype)) kind = view.dtype == DType::f16 ? of_f16 : (view.dtype == DType::bf16 ? of_bf16 : of_f32);
    // Each axis costs a division, so those that continue one another are joined.
    for (size_t axis = view.shape.size(); axis-- > 0;) {
      if (view.shape[axis] == 1) continue;
      Axis& inner = axes[rank - 1];
      if (inner.size == 1) {
        inner = {view.shape[axis], view.strides[axis]};
      } else if (inner.size * inner.stride == view.strides[axis]) {
        inner.size *= view.shape[axis];
      } else {
        axes.at(rank++) = {view.shape[axis], view.strides[axis]};
      }
    }
  }

  bool is_row_major() const { return rank == 1 && axes[0].stride == 1; }

  int64_t first = 0;
  int64_t end;
  int64_t element_bytes;
  Kind kind = integers;
  int64_t rank = 1;
  std::array<Axis, 32> axes{{{1, 1}}};
  std::array<uint64_t, kBlockSize> sums{};
};

Inspector::Inspector(Device& device)
    : device_(device),
      copying_(launches_of("fetch", "copy_row_major(*static_cast<Inspection*>(p0), p1, p2, count);\n", true)),
      summing_(launches_of("fingerprint", "add_fingerprint(*static_cast<Inspection*>(p0), p1, count);\n", false)) {}

Inspector::Launches Inspector::launches_of(const std::string& label, const std::string& body, bool copies) {
  const auto with_blocks = [&](int64_t blocks) {
    Kernel kernel{label, body, blocks * kBlockSize, blocks, {{0, true}, {1, false}}};
    if (copies) kernel.parameters.push_back({2, true});
    return device_.kernels.add(kernel);
  };
  return {with_blocks(1), with_blocks(kBlocksForMultiprocessor * device_.gpu.multiprocessors)};
}

void Inspector::allocate(int64_t largest_bytes) {
  piece_bytes_ = std::clamp(largest_bytes, kAlignment, kLargestPiece);
  inspection_ = allocate_device(sizeof(Inspection));
  staged_ = allocate_device(piece_bytes_);
  pinned_ = allocate_pinned(device_.gpu, piece_bytes_).memory;
}

void Inspector::launch(const Launches& launches, const Inspection& inspection, void* first) {
  cudaStream_t stream = device_.stream.get();
  copy_now(inspection_.get(), &inspection, sizeof inspection, stream);
  const auto bytes = [](void* address) { return static_cast<std::byte*>(address); };
  launches[inspection.end - inspection.first > kFewElements ? 1 : 0]->enqueue(
      {stream, {bytes(inspection_.get()), bytes(first), bytes(staged_.get())}});
}

HostTensor Inspector::fetch(const View& view, void* first) {
  HostTensor tensor(view.dtype, view.shape);
  Inspection piece(view);
  for (; piece.first < tensor.elements(); piece.first = piece.end) {
    piece.end = std::min(tensor.elements(), piece.first + piece_bytes_ / piece.element_bytes);
    const int64_t offset = piece.first * piece.element_bytes;
    const int64_t bytes = piece.end * piece.element_bytes - offset;
    if (!piece.is_row_major()) launch(copying_, piece, first);
    copy_now(pinned_.get(), piece.is_row_major() ? static_cast<std::byte*>(first) + offset : staged_.get(), bytes,
             device_.stream.get());
    copy_in_parallel(tensor.bytes().data() + offset, pinned_.get(), bytes);
  }
  return tensor;
}

size_t Inspector::fingerprint(const View& view, void* first) {
  Inspection inspection(view);
  launch(summing_, inspection, first);
  copy_now(&inspection, inspection_.get(), sizeof inspection, device_.stream.get());
  return std::reduce(inspection.sums.begin(), inspection.sums.end());
}

}  // namespace tbench::cuda
