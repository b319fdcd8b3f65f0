/* Kernels for `op: copy` in f32 that give the right output, with a fault that only a sanitizer sees. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tbench/kernel.h>

static char* volatile block;
static volatile int number = INT_MAX;

#define COPY_THAT(name, fault)                                                                            \
  int copy_that_##name(const DLTensor* in, int n_in, DLTensor* out, int n_out, tbench_context* context) { \
    (void)n_in, (void)n_out, (void)context;                                                               \
    fault;                                                                                                \
    memcpy(out->data, in->data, tbench_elements(in) * sizeof(float));                                     \
    return TBENCH_OK;                                                                                     \
  }

COPY_THAT(is_sound, free(block = malloc(8)))
COPY_THAT(reads_freed_memory, (free(block = malloc(8)), number = *block))
COPY_THAT(overflows, number = number + 1)
COPY_THAT(leaks, block = malloc(8))
