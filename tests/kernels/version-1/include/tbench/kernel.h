/* The interface of a kernel that tbench checks and times: `impl: ./libmine.so:my_kernel`.
 *
 * This file stands alone, for C, C++ and CUDA. There is nothing to link against.
 */
#ifndef TBENCH_KERNEL_H
#define TBENCH_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#if defined(__has_include) && !defined(DLPACK_DLPACK_H_) && !defined(TBENCH_WITHOUT_DLPACK_H)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif

/* Where DLPack is not installed, these are the parts of its ABI that a kernel meets.
 * A copy of dlpack.h that is kept under another path must be included before this file. */
#ifndef DLPACK_DLPACK_H_
typedef enum { kDLCPU = 1, kDLCUDA = 2 } DLDeviceType;
typedef enum { kDLInt = 0, kDLUInt = 1, kDLFloat = 2, kDLBfloat = 4 } DLDataTypeCode;

typedef struct {
  DLDeviceType device_type;
  int32_t device_id;
} DLDevice;

typedef struct {
  uint8_t code; /* a DLDataTypeCode */
  uint8_t bits;
  uint16_t lanes; /* always 1 */
} DLDataType;

typedef struct {
  void* data; /* aligned to 256 bytes */
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;       /* an image is N x C x H x W in any layout */
  int64_t* strides;     /* in elements; never null */
  uint64_t byte_offset; /* always 0 */
} DLTensor;
#endif

typedef struct {
  size_t size;        /* of this struct, which may grow */
  const char* params; /* the case's keys as JSON: stride, padding, causal, ... */
  int threads;
  void* stream; /* the CUDA stream, or null */
  void* state;  /* the kernel's own; null at first */
} tbench_context;

/* What a kernel returns. Any other value is an error. */
enum { TBENCH_OK = 0, TBENCH_UNSUPPORTED = 1 };

/* A kernel, and also its optional NAME_prepare and NAME_destroy, which run before and after it, untimed. */
typedef int tbench_kernel(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                          tbench_context* context);

/* Put this before each of those functions, so that C++ does not mangle its name and no linker flag hides it. */
#ifdef __cplusplus
#define TBENCH_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define TBENCH_EXPORT __attribute__((visibility("default")))
#endif

/* Tensors have no gaps, so this is also the length of `data`. */
static inline int64_t tbench_elements(const DLTensor* tensor) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) count *= tensor->shape[axis];
  return count;
}

static inline int tbench_is_cpu_f32(const DLTensor* tensor) {
  return tensor->device.device_type == kDLCPU && tensor->dtype.code == kDLFloat && tensor->dtype.bits == 32;
}

#endif
