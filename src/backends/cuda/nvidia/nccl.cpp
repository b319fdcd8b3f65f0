// The toolkit has no nccl.h, so the little that is used of NCCL 2's interface is declared here.
#include "backends/cuda/nvidia/nccl.hpp"

#include <array>

#include "backends/cuda/nvidia/optional_library.hpp"
#include "base/error.hpp"

namespace tbench::cuda {
namespace {

constexpr int kSum = 0;
constexpr int kFloat16 = 6;
constexpr int kFloat32 = 7;
constexpr int kBfloat16 = 9;

struct JobId {
  std::array<std::byte, 128> bytes;
};

/// Each function returns 0 for success.
struct Nccl : OptionalLibrary {
  Nccl() : OptionalLibrary("libnccl.so.2") {}

  int (*version)(int*) = find<int(int*)>("ncclGetVersion");
  const char* (*error_text)(int) = find<const char*(int)>("ncclGetErrorString");
  int (*make_id)(JobId*) = find<int(JobId*)>("ncclGetUniqueId");
  int (*join)(void**, int, JobId, int) = find<int(void**, int, JobId, int)>("ncclCommInitRank");
  int (*abort)(void*) = find<int(void*)>("ncclCommAbort");
  int (*async_error)(void*, int*) = find<int(void*, int*)>("ncclCommGetAsyncError");
  int (*start_group)() = find<int()>("ncclGroupStart");
  int (*end_group)() = find<int()>("ncclGroupEnd");
  using Allreduce = int(const void*, void*, size_t, int type, int operation, void*, cudaStream_t);
  Allreduce* allreduce = find<Allreduce>("ncclAllReduce");
};

const Nccl& nccl() {
  static const Nccl loaded;
  return loaded;
}

void check_nccl(int status, std::string_view call) {
  if (status != 0) throw Error("{} failed: {}; NCCL_DEBUG=WARN shows more", call, nccl().error_text(status));
}

int nccl_type(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
      return kFloat32;
    case DType::bf16:
      return kBfloat16;
    case DType::f16:
      return kFloat16;
    case DType::f8:
    case DType::i8:
    case DType::i16:
    case DType::i32:
    case DType::i64:
    case DType::u8:
    case DType::u16:
    case DType::u32:
    case DType::boolean:
      break;
  }
  throw Unsupported("NCCL is given only floating-point tensors, and not {}", name_of(dtype));
}

}  // namespace

class Communicator::Allreduce : public Call {
 public:
  Allreduce(const Communicator& communicator, const std::vector<View>& values, const std::vector<View>& sums)
      : communicator_(communicator), values_(values), sums_(sums) {
    for (const View& view : values) buffers.push_back(view.buffer);
    for (const View& view : sums) buffers.push_back(view.buffer);
  }

  std::string name() const override { return "nccl:allreduce"; }

  void enqueue(const Context& context) override {
    check_nccl(nccl().start_group(), "ncclGroupStart");
    int status = 0;
    for (size_t index = 0; index < values_.size() && status == 0; ++index) {
      const View& value = values_[index];
      status = nccl().allreduce(context.address(value), context.address(sums_[index]), element_count(value.shape),
                                nccl_type(value.dtype), kSum, communicator_.handle_, context.stream);
    }
    const int launched = nccl().end_group();  // a group left open would hold back every later sum
    check_nccl(status, "ncclAllReduce");
    check_nccl(launched, "ncclGroupEnd");
  }

 private:
  const Communicator& communicator_;
  std::vector<View> values_, sums_;
};

// Unlike ncclCommDestroy, aborting waits for no other rank, which may be dead.
Communicator::~Communicator() { abort(); }

std::unique_ptr<Call> Communicator::plan(const std::vector<View>& values, const std::vector<View>& sums) {
  needed_ = true;
  return std::make_unique<Allreduce>(*this, values, sums);
}

void Communicator::connect(Ranks* ranks) {
  if (!needed_) return;
  if (!nccl().is_complete()) {
    throw Unsupported(
        "summing over GPUs needs libnccl.so.2, which was not found; install NCCL, or add its folder to "
        "LD_LIBRARY_PATH (PyTorch's wheels have it under site-packages/nvidia/nccl/lib)");
  }
  ranks_ = ranks;
  const int rank = ranks != nullptr ? ranks->rank() : 0;
  JobId mine{};
  if (rank == 0) check_nccl(nccl().make_id(&mine), "ncclGetUniqueId");
  std::vector<JobId> ids(ranks != nullptr ? ranks->size() : 1, mine);
  if (ranks != nullptr) ranks->gather(mine.bytes, std::as_writable_bytes(std::span(ids)));
  check_nccl(nccl().join(&handle_, ids.size(), ids[0], rank), "ncclCommInitRank");
}

void Communicator::meet() {
  if (ranks_ == nullptr) return;
  const std::array<std::byte, 1> mine{};
  std::vector<std::byte> all(ranks_->size());
  ranks_->gather(mine, all);
}

void Communicator::check_health() const {
  if (handle_ == nullptr) return;
  int error = 0;
  check_nccl(nccl().async_error(handle_, &error), "ncclCommGetAsyncError");
  check_nccl(error, "the sum over the ranks");
}

void Communicator::abort() {
  if (handle_ != nullptr) nccl().abort(std::exchange(handle_, nullptr));
}

std::string nccl_version() {
  int version = 0;
  if (!nccl().is_complete() || nccl().version(&version) != 0) return "";
  return version_text(version);
}

}  // namespace tbench::cuda
