/* Kernels for `op: copy` in f32 that go wrong on the second MPI rank alone, while the first waits for it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tbench/kernel.h>
#include <unistd.h>

static int copy_unless_second(const DLTensor* input, DLTensor* output) {
  if (strcmp(getenv("OMPI_COMM_WORLD_RANK"), "1") == 0) return 0;
  memcpy(output->data, input->data, tbench_elements(input) * sizeof(float));
  return 1;
}

#define ON_SECOND_RANK(name, fault)                                                                         \
  int second_rank_##name(const DLTensor* in, int n_in, DLTensor* out, int n_out, tbench_context* context) { \
    (void)n_in, (void)n_out, (void)context;                                                                 \
    return copy_unless_second(in, out) ? TBENCH_OK : (fault);                                               \
  }

ON_SECOND_RANK(dies, raise(SIGKILL))
ON_SECOND_RANK(hangs, pause())
ON_SECOND_RANK(fails, 7)
ON_SECOND_RANK(lies, TBENCH_OK)
