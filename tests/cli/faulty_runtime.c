// ONNX Runtime with a fault: in an optimised session, from the call FAULTY_FROM on, the first output's first float is
// off.

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdbool.h>
#include <stdlib.h>

static const OrtApiBase* real_base;
static const OrtApi* real;
static OrtApi changed;
static bool next_is_plain;
static OrtSession* faulty_session;
static long calls;

static OrtStatus* set_level(OrtSessionOptions* options, GraphOptimizationLevel level) {
  next_is_plain = level == ORT_DISABLE_ALL;
  return real->SetSessionGraphOptimizationLevel(options, level);
}

static OrtStatus* create_session(const OrtEnv* env, const char* path, const OrtSessionOptions* options,
                                 OrtSession** session) {
  OrtStatus* status = real->CreateSession(env, path, options, session);
  if (!next_is_plain) faulty_session = *session;
  next_is_plain = false;
  return status;
}

static OrtStatus* run(OrtSession* session, const OrtRunOptions* options, const char* const* input_names,
                      const OrtValue* const* inputs, size_t input_count, const char* const* output_names,
                      size_t output_count, OrtValue** outputs) {
  OrtStatus* status =
      real->Run(session, options, input_names, inputs, input_count, output_names, output_count, outputs);
  const char* from = getenv("FAULTY_FROM");
  if (status != NULL || session != faulty_session || from == NULL || calls++ < strtol(from, NULL, 10)) return status;
  void* data = NULL;
  status = real->GetTensorMutableData(outputs[0], &data);
  *(float*)data += 1;
  return status;
}

static const OrtApi* get_api(uint32_t version) {
  real = real_base->GetApi(version);
  changed = *real;
  changed.SetSessionGraphOptimizationLevel = set_level;
  changed.CreateSession = create_session;
  changed.Run = run;
  return &changed;
}

const OrtApiBase* OrtGetApiBase(void) {
  static OrtApiBase base;
  const OrtApiBase* (*entry)(void) = dlsym(dlopen(REAL_RUNTIME, RTLD_NOW), "OrtGetApiBase");
  real_base = entry();
  base = (OrtApiBase){get_api, real_base->GetVersionString};
  return &base;
}
