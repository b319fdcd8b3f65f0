// What NVRTC gives device code, for a host compiler. It includes nothing, which keeps each compilation short.
#define __device__
#define __forceinline__ inline
#define __shared__ static

extern "C" {
struct Coordinates {
  unsigned x;
};
extern Coordinates threadIdx, blockIdx;
void __syncthreads();
float __shfl_xor_sync(unsigned mask, float value, int distance);
float host_f16_to_float(unsigned short bits);
unsigned short host_float_to_f16(float value);

float fabsf(float), sqrtf(float), ceilf(float), floorf(float), rintf(float), erff(float), erfcf(float);
float expf(float), expm1f(float), logf(float), log2f(float), log10f(float), log1pf(float);
float sinf(float), cosf(float), tanf(float), asinf(float), acosf(float), atanf(float);
float sinhf(float), coshf(float), tanhf(float);
float fminf(float, float), fmaxf(float, float), powf(float, float), fmaf(float, float, float);
}

inline float rsqrtf(float value) { return 1 / sqrtf(value); }
// The simulated threads take turns.
inline void atomicAdd(float* sum, float term) { *sum += term; }
inline void atomicAdd(unsigned long long* sum, unsigned long long term) { *sum += term; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

inline long long clock64() {
  static long long cycles = 0;
  return cycles += 1'000'000;
}
