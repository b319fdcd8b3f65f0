# Sets toolkit_headers and toolkit_libraries, or else toolkit_lacks. FindCUDAToolkit would insist on nvcc, which the
# module does not need.
set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDNN_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
          /usr/local/cuda /opt/cuda /usr)
set(triplet ${CMAKE_SYSTEM_PROCESSOR}-linux)
set(missing "")

set(toolkit_headers "")
foreach(header cuda cuda_runtime_api crt/host_defines cublasLt nvrtc cudnn_version)
  string(MAKE_C_IDENTIFIER "TBENCH_HEADER_${header}" folder)
  find_path(${folder} ${header}.h HINTS ${roots}
            PATH_SUFFIXES include targets/${triplet}/include include/${triplet}-gnu)
  if(${folder})
    # Searched last, since a distribution's folder also holds C library headers that are not this compiler's.
    list(APPEND toolkit_headers "-idirafter${${folder}}")
  else()
    list(APPEND missing ${header}.h)
  endif()
endforeach()

set(toolkit_libraries "")
foreach(library cudnn cublasLt nvrtc cudart_static)
  # Python's wheels have only the versioned names.
  find_library(TBENCH_LIBRARY_${library} NAMES ${library} lib${library}.so.13 lib${library}.so.9 HINTS ${roots}
               PATH_SUFFIXES lib64 lib targets/${triplet}/lib lib/${triplet}-gnu)
  if(TBENCH_LIBRARY_${library})
    list(APPEND toolkit_libraries "${TBENCH_LIBRARY_${library}}")
  else()
    list(APPEND missing lib${library})
  endif()
endforeach()

function(read_define result file name)
  file(STRINGS "${file}" line REGEX "^#define ${name} +[0-9]+")
  string(REGEX MATCH "[0-9]+" number "${line}")
  set(${result} ${number} PARENT_SCOPE)
endfunction()

set(toolkit_lacks "")
if(missing)
  list(JOIN missing ", " missing)
  set(toolkit_lacks "${missing} not found; set CUDA_HOME or CUDNN_ROOT")
  return()
endif()
read_define(cuda "${TBENCH_HEADER_cuda_runtime_api}/cuda_runtime_api.h" CUDART_VERSION)
read_define(cudnn_major "${TBENCH_HEADER_cudnn_version}/cudnn_version.h" CUDNN_MAJOR)
read_define(cudnn_minor "${TBENCH_HEADER_cudnn_version}/cudnn_version.h" CUDNN_MINOR)
if(cuda LESS 12080 OR "${cudnn_major}.${cudnn_minor}" VERSION_LESS 9.8)
  set(toolkit_lacks "it needs at least CUDA 12.8 and cuDNN 9.8")
endif()
