// What cudnn-frontend links against for features that tbench does not use. Calling one ends the test.
#include <cstdio>
#include <cstdlib>

#define UNSIMULATED(name)                            \
  extern "C" void name() {                           \
    std::fputs(#name " is not simulated\n", stderr); \
    std::abort();                                    \
  }

UNSIMULATED(cudaEventCreate)
UNSIMULATED(cudaEventSynchronize)
UNSIMULATED(cudaGraphRetainUserObject)
UNSIMULATED(cudaKernelSetAttributeForDevice)
UNSIMULATED(cudaPointerGetAttributes)
UNSIMULATED(cudaStreamGetCaptureInfo)
UNSIMULATED(cudaThreadExchangeStreamCaptureMode)
UNSIMULATED(cudaUserObjectCreate)
UNSIMULATED(cudaUserObjectRelease)
UNSIMULATED(cudnnCreateFilterDescriptor)
UNSIMULATED(cudnnDestroyFilterDescriptor)
UNSIMULATED(cudnnReorderFilterAndBias)
UNSIMULATED(cudnnSetFilterNdDescriptor)
