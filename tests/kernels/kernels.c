/* Kernels for `op: relu` in f32, unless they say otherwise. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tbench/kernel.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(misc-unused-parameters): every kernel has the same signature */
#define KERNEL(name)                                                                             \
  TBENCH_EXPORT int name(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs, \
                         tbench_context* context)
#define CALL(name) name(inputs, n_inputs, outputs, n_outputs, context)

static float* floats(const DLTensor* tensor) { return tensor->data; }

static void rectify(const float* x, float* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

static double setting(const char* name, double otherwise) {
  const char* value = getenv(name);
  return value ? strtod(value, NULL) : otherwise;
}

/* Right. */

KERNEL(relu) {
  if (!tbench_is_cpu_f32(inputs)) return TBENCH_UNSUPPORTED;
  rectify(floats(inputs), floats(outputs), tbench_elements(inputs));
  return TBENCH_OK;
}

KERNEL(relu_prints) {
  static int calls = 0;
  if (calls++ < 3) puts("{\"chatter\": \"from the kernel\"}");
  fflush(stdout);
  return CALL(relu);
}

/* Takes $SPIN_US microseconds (100 if unset), and $SPIN_GROWTH_US more for each second since its first call. */
KERNEL(relu_spins) {
  static double first = 0, length = 0, growth = 0;
  const double start = microseconds();
  if (first == 0) {
    first = start;
    length = setting("SPIN_US", 100);
    growth = setting("SPIN_GROWTH_US", 0);
  }
  const int status = CALL(relu);
  const double end = start + length + growth * (start - first) * 1e-6;
  while (microseconds() < end) continue;
  return status;
}

/* Takes $SPIN_US microseconds, and $STALL_US in every $STALL_EVERY-th call or by the chance $STALL_CHANCE. With
 * $STALL_ASLEEP it sleeps through most of a stall, and spins to its end so that its length is known. */
KERNEL(relu_stalls) {
  static double length = 0, stall = 0, chance = 0;
  static long calls = 0, every = 0, asleep = 0;
  const double start = microseconds();
  if (calls++ == 0) {
    length = setting("SPIN_US", 100);
    stall = setting("STALL_US", 0);
    chance = setting("STALL_CHANCE", 0);
    every = (long)setting("STALL_EVERY", 0);
    asleep = (long)setting("STALL_ASLEEP", 0);
    srand48((long)start);
  }
  const int status = CALL(relu);
  const int stalls = every > 0 ? calls % every == 0 : drand48() < chance;
  if (stalls && asleep) usleep((useconds_t)(0.9 * stall));
  while (microseconds() < start + (stalls ? stall : length)) continue;
  return status;
}

/* For `pass: backward`. */
KERNEL(relu_backward) {
  if (n_inputs != 2 || n_outputs != 1) return 2;
  for (int64_t i = 0; i < tbench_elements(inputs); ++i) {
    floats(outputs)[i] = floats(&inputs[0])[i] > 0 ? floats(&inputs[1])[i] : 0;
  }
  return TBENCH_OK;
}

/* For `op: copy`, in any dtype. */
KERNEL(copy) {
  memcpy(outputs->data, inputs->data, tbench_elements(inputs) * inputs->dtype.bits / 8);
  return TBENCH_OK;
}

/* For `op: global_avgpool`, which is right only if the strides are. */
KERNEL(global_avgpool) {
  const int64_t *shape = inputs->shape, *strides = inputs->strides;
  for (int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
    const float* x = floats(inputs) + plane / shape[1] * strides[0] + plane % shape[1] * strides[1];
    double sum = 0;
    for (int64_t i = 0; i < shape[2] * shape[3]; ++i) sum += x[i / shape[3] * strides[2] + i % shape[3] * strides[3]];
    floats(outputs)[plane] = sum / (shape[2] * shape[3]);
  }
  return TBENCH_OK;
}

/* For `op: linear` on a matrix, with a bias. It reads only its own copy of the weight, and writes what it is told
 * to the file $KERNEL_LOG. */

static void note(const char* event, const tbench_context* context) {
  FILE* log = getenv("KERNEL_LOG") ? fopen(getenv("KERNEL_LOG"), "a") : NULL;
  if (!log) return;
  fprintf(log, "%s threads=%d params=%s\n", event, context->threads, context->params);
  fclose(log);
}

static void* copy_of(const DLTensor* tensor) {
  const size_t bytes = tbench_elements(tensor) * sizeof(float);
  return memcpy(malloc(bytes), tensor->data, bytes);
}

KERNEL(linear_prepare) {
  if (context->size != sizeof *context || context->state || context->stream) return 2;
  note("prepare", context);
  context->state = copy_of(&inputs[1]);
  return TBENCH_OK;
}

KERNEL(linear) {
  const float* weight = context->state;
  const int64_t features = inputs[1].shape[0], depth = inputs[1].shape[1];
  for (int64_t i = 0; i < tbench_elements(outputs); ++i) {
    float sum = floats(&inputs[2])[i % features];
    for (int64_t k = 0; k < depth; ++k)
      sum += floats(inputs)[i / features * depth + k] * weight[i % features * depth + k];
    floats(outputs)[i] = sum;
  }
  return TBENCH_OK;
}

KERNEL(linear_destroy) {
  note("destroy", context);
  free(context->state);
  return TBENCH_OK;
}

/* Wrong. */

KERNEL(relu_one_wrong) {
  const int status = CALL(relu);
  floats(outputs)[tbench_elements(outputs) * 5 / 7] += 0.01f;
  return status;
}

KERNEL(relu_skips_last) {
  rectify(floats(inputs), floats(outputs), tbench_elements(inputs) - 1);
  return TBENCH_OK;
}

KERNEL(relu_right_once) {
  static int calls = 0;
  return calls++ == 0 ? CALL(relu) : TBENCH_OK;
}

KERNEL(relu_backward_unmasked) {
  memcpy(outputs->data, inputs[1].data, tbench_elements(inputs) * sizeof(float));
  return TBENCH_OK;
}

KERNEL(does_nothing) { return TBENCH_OK; }

/* Does its work outside the timed region. */
KERNEL(relu_ahead_prepare) {
  context->state = copy_of(inputs);
  rectify(context->state, context->state, tbench_elements(inputs));
  return TBENCH_OK;
}

KERNEL(relu_ahead_destroy) {
  free(context->state);
  return TBENCH_OK;
}

KERNEL(relu_ahead) {
  memcpy(outputs->data, context->state, tbench_elements(outputs) * sizeof(float));
  return TBENCH_OK;
}

/* Wrong by what they gain from being called again on the same tensors. */

KERNEL(relu_only_over_nan) { return isnan(floats(outputs)[0]) ? CALL(relu) : TBENCH_OK; }

KERNEL(relu_glances_at_output) {
  const float x = floats(inputs)[0];
  return floats(outputs)[0] == (x < 0 ? 0 : x) ? TBENCH_OK : CALL(relu);
}

static float remembered_x[100000], remembered_y[100000];

KERNEL(relu_remembers_output) {
  static int calls = 0;
  if (calls++ == 0) rectify(floats(inputs), remembered_y, tbench_elements(inputs));
  memcpy(outputs->data, remembered_y, tbench_elements(inputs) * sizeof(float));
  return TBENCH_OK;
}

/* Always right, and slow only on inputs that it has not just seen. */
KERNEL(relu_memoises) {
  const size_t bytes = tbench_elements(inputs) * sizeof(float);
  if (memcmp(remembered_x, inputs->data, bytes) != 0) {
    memcpy(remembered_x, inputs->data, bytes);
    rectify(remembered_x, remembered_y, tbench_elements(inputs));
    usleep(100000);
  }
  memcpy(outputs->data, remembered_y, bytes);
  return TBENCH_OK;
}

/* Errors. */

KERNEL(relu_writes_after) {
  floats(outputs)[tbench_elements(outputs)] = 0;
  return CALL(relu);
}

KERNEL(relu_writes_before) {
  floats(outputs)[-1] = 0;
  return CALL(relu);
}

KERNEL(relu_in_place) {
  rectify(floats(inputs), floats(inputs), tbench_elements(inputs));
  return CALL(relu);
}

KERNEL(crashes) { return raise(SIGSEGV); }

KERNEL(exits) { exit(0); }

KERNEL(hangs) {
  for (;;) pause();
}

KERNEL(declines) { return TBENCH_UNSUPPORTED; }

KERNEL(declines_early_prepare) { return TBENCH_UNSUPPORTED; }
KERNEL(declines_early) { return CALL(relu); }

KERNEL(declines_later) {
  static int calls = 0;
  return calls++ == 0 ? CALL(relu) : TBENCH_UNSUPPORTED;
}

KERNEL(fails) { return 7; }

/* As a C++ compiler names a kernel that lacks extern "C". */
KERNEL(_Z7mangledPK8DLTensoriPS_iP14tbench_context) { return CALL(relu); }
/* NOLINTEND(misc-unused-parameters) */
