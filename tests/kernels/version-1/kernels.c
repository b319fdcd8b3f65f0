/* A user's kernels, written for version 1 of the interface. Nothing in this folder is ever edited: every later release
 * must run them, built against the header beside them or against its own.
 *
 * A broken promise makes a kernel return its line number, which the case's reason then shows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tbench/kernel.h>

/* NOLINTBEGIN(misc-unused-parameters): every kernel has the same signature */
#define EXPECT(promise) \
  if (!(promise)) return __LINE__
#define KERNEL(name) \
  TBENCH_EXPORT int name(const DLTensor* in, int n_in, DLTensor* out, int n_out, tbench_context* context)

/* On a CPU `stream` and `state` both start as null, so only their offsets tell them apart. */
_Static_assert(offsetof(tbench_context, size) == 0 && offsetof(tbench_context, params) == sizeof(void*) &&
                   offsetof(tbench_context, threads) == 2 * sizeof(void*) &&
                   offsetof(tbench_context, stream) == 3 * sizeof(void*) &&
                   offsetof(tbench_context, state) == 4 * sizeof(void*),
               "tbench_context may only grow at its end");
_Static_assert(TBENCH_OK == 0 && TBENCH_UNSUPPORTED == 1 && kDLCPU == 1 && kDLCUDA == 2 && kDLUInt == 1,
               "constants keep their values");

static int is_sound(const DLTensor* tensor, int code, int bits) {
  return tensor->data && (uintptr_t)tensor->data % 256 == 0 && tensor->byte_offset == 0 &&
         tensor->device.device_type == kDLCPU && tensor->device.device_id == 0 && tensor->dtype.code == code &&
         tensor->dtype.bits == bits && tensor->dtype.lanes == 1;
}

static int are_f32(const DLTensor* tensors, int count) {
  for (int i = 0; i < count; ++i) {
    if (!tbench_is_cpu_f32(&tensors[i]) || !is_sound(&tensors[i], kDLFloat, 32)) return 0;
  }
  return 1;
}

static float* floats(const DLTensor* tensor) { return (float*)tensor->data; }

static float* at(const DLTensor* image, int64_t n, int64_t c, int64_t h, int64_t w) {
  const int64_t* strides = image->strides;
  return floats(image) + n * strides[0] + c * strides[1] + h * strides[2] + w * strides[3];
}

static int note(const char* event) {
  FILE* log = fopen(getenv("KERNEL_LOG"), "a");
  EXPECT(log && fprintf(log, "%s\n", event) > 0 && fclose(log) == 0);
  return TBENCH_OK;
}

/* Keeps a copy of the weight, which must already be the real one. */
KERNEL(linear_prepare) {
  EXPECT(context->size >= sizeof(tbench_context) && context->threads == 2 && !context->stream && !context->state);
  EXPECT(strstr(context->params, "\"op\":\"linear\"") && strstr(context->params, "\"bias\":true"));
  EXPECT(n_in == 3 && n_out == 1 && are_f32(in, n_in) && are_f32(out, n_out));
  EXPECT(in[1].ndim == 2 && in[1].shape[0] == 3 && in[1].shape[1] == 7 && in[1].strides[0] == 7);
  const size_t bytes = tbench_elements(&in[1]) * sizeof(float);
  context->state = malloc(bytes);
  EXPECT(context->state);
  memcpy(context->state, in[1].data, bytes);
  return note("prepare");
}

KERNEL(linear) {
  const float* weight = (const float*)context->state;
  EXPECT(weight);
  const int64_t features = in[1].shape[0], depth = in[1].shape[1];
  for (int64_t i = 0; i < tbench_elements(out); ++i) {
    double sum = floats(&in[2])[i % features];
    for (int64_t k = 0; k < depth; ++k) sum += floats(in)[i / features * depth + k] * weight[i % features * depth + k];
    floats(out)[i] = (float)sum;
  }
  return TBENCH_OK;
}

KERNEL(linear_destroy) {
  EXPECT(context->state && n_in == 3 && n_out == 1);
  free(context->state);
  return note("destroy");
}

/* With a transposed, and so stored as k x m. */
KERNEL(matmul) {
  EXPECT(n_in == 2 && strstr(context->params, "\"transpose_a\":true"));
  const int64_t k = in[0].shape[0], m = in[0].shape[1], n = in[1].shape[1];
  for (int64_t i = 0; i < m * n; ++i) {
    double sum = 0;
    for (int64_t p = 0; p < k; ++p) sum += floats(&in[0])[p * m + i / n] * floats(&in[1])[p * n + i % n];
    floats(out)[i] = (float)sum;
  }
  return TBENCH_OK;
}

/* Of one image, with a window of one row. */
KERNEL(conv2d) {
  EXPECT(n_in == 3 && in[0].ndim == 4 && strstr(context->params, "\"stride\":[2,2]"));
  const int channels_last = in[0].strides[1] == 1;
  EXPECT(channels_last == !strstr(context->params, "\"layout\":\"nchw\""));
  for (int64_t i = 0; i < tbench_elements(out); ++i) {
    const int64_t w = i % out->shape[3], h = i / out->shape[3] % out->shape[2], f = i / out->shape[3] / out->shape[2];
    double sum = floats(&in[2])[f];
    for (int64_t c = 0; c < in[1].shape[1]; ++c) {
      for (int64_t tap = 0; tap < in[1].shape[3]; ++tap) {
        sum += *at(&in[0], 0, c, 2 * h, 2 * w + tap) * floats(&in[1])[(f * in[1].shape[1] + c) * in[1].shape[3] + tap];
      }
    }
    *at(out, 0, f, h, w) = (float)sum;
  }
  return TBENCH_OK;
}

KERNEL(batchnorm) {
  EXPECT(n_in == 5 && are_f32(in, n_in));
  const float *scale = floats(&in[1]), *shift = floats(&in[2]), *mean = floats(&in[3]), *variance = floats(&in[4]);
  for (int64_t i = 0; i < tbench_elements(in); ++i) {
    const int64_t c = i / in->strides[1] % in->shape[1];
    floats(out)[i] = (float)((floats(in)[i] - mean[c]) / sqrt(variance[c] + 1e-5) * scale[c] + shift[c]);
  }
  return TBENCH_OK;
}

/* Of one head. */
KERNEL(attention) {
  EXPECT(n_in == 3 && in[0].ndim == 4 && strstr(context->params, "\"causal\":true"));
  const int64_t size = in[0].shape[3];
  for (int64_t i = 0; i < tbench_elements(out); ++i) {
    double sum = 0, weights = 0;
    for (int64_t key = 0; key <= i / size; ++key) {
      double score = 0;
      for (int64_t d = 0; d < size; ++d) score += *at(&in[0], 0, 0, i / size, d) * *at(&in[1], 0, 0, key, d);
      const double weight = exp(score / sqrt((double)size));
      sum += weight * *at(&in[2], 0, 0, key, i % size);
      weights += weight;
    }
    floats(out)[i] = (float)(sum / weights);
  }
  return TBENCH_OK;
}

KERNEL(cross_entropy) {
  EXPECT(n_in == 2 && is_sound(&in[1], kDLInt, 32) && tbench_elements(out) == 1);
  const int64_t rows = in->shape[0], classes = in->shape[1];
  double loss = 0;
  for (int64_t row = 0; row < rows; ++row) {
    double sum = 0;
    for (int64_t c = 0; c < classes; ++c) sum += exp((double)floats(in)[row * classes + c]);
    loss += log(sum) - floats(in)[row * classes + ((const int32_t*)in[1].data)[row]];
  }
  *floats(out) = (float)(loss / (double)rows);
  return TBENCH_OK;
}

KERNEL(first_minus_second) {
  EXPECT(n_in == 2 && context->threads == 1);
  for (int64_t i = 0; i < tbench_elements(out); ++i) floats(out)[i] = floats(&in[0])[i] - floats(&in[1])[i];
  return TBENCH_OK;
}

KERNEL(product_backward) {
  EXPECT(n_in == 3 && n_out == 2 && are_f32(out, n_out));
  for (int64_t i = 0; i < tbench_elements(in); ++i) {
    floats(&out[0])[i] = floats(&in[2])[i] * floats(&in[1])[i];
    floats(&out[1])[i] = floats(&in[2])[i] * floats(&in[0])[i];
  }
  return TBENCH_OK;
}

KERNEL(copy_half) {
  if (in->dtype.bits != 16) return TBENCH_UNSUPPORTED;
  const int code = strstr(context->params, "\"dtype\":\"bf16\"") ? kDLBfloat : kDLFloat;
  EXPECT(is_sound(in, code, 16) && is_sound(out, code, 16));
  memcpy(out->data, in->data, 2 * tbench_elements(in));
  return TBENCH_OK;
}

KERNEL(declined_prepare) { return TBENCH_UNSUPPORTED; }
KERNEL(declined) { return __LINE__; }
KERNEL(failing) { return 2; }

tbench_kernel* const a_kernel = linear;
/* NOLINTEND(misc-unused-parameters) */
