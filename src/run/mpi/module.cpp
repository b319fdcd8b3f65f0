// The only code that links MPI. It is loaded by the workers of cases with several ranks.

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "run/mpi/job.hpp"

namespace tbench {
namespace {

/// MPI counts elements in an int.
constexpr size_t kMostElements = size_t{1} << 30;
constexpr int kSleepMicroseconds = 1000;

class MpiJob final : public Job {
 public:
  MpiJob() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm local = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &local);
    MPI_Comm_rank(local, &local_rank_);
    MPI_Comm_size(local, &local_size_);
    MPI_Comm_free(&local);
  }
  ~MpiJob() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }
  int local_size() const override { return local_size_; }

  std::string host() const override {
    char name[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Get_processor_name(name, &length);
    return {name, name + length};
  }

  void sum(std::span<const float> values, std::span<float> sums) override {
    for (size_t at = 0; at < values.size(); at += kMostElements) {
      const void* source = values.data() == sums.data() ? MPI_IN_PLACE : &values[at];
      const int count = std::min(kMostElements, values.size() - at);
      MPI_Allreduce(source, &sums[at], count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }
  }

  void gather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    MPI_Allgather(mine.data(), mine.size(), MPI_BYTE, all.data(), mine.size(), MPI_BYTE, MPI_COMM_WORLD);
  }

  void broadcast(std::string& text) override {
    uint64_t length = text.size();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&length, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) usleep(kSleepMicroseconds);
    text.resize(length);
    MPI_Bcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
  }

 private:
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
};

}  // namespace
}  // namespace tbench

tbench::Job* tbench_join_job(int version) {
  return version == tbench::kMpiModuleVersion ? new tbench::MpiJob : nullptr;
}
