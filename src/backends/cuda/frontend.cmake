# Sets TBENCH_CUDNN_FRONTEND to a folder with the `include` of NVIDIA's cudnn-frontend. Only its Python wheel carries
# those headers, so pip fetches that into the user's cache folder, once.
set(frontend_version 1.35.1)
# Every wheel has the same headers. Asking for one by its tags lets any Python on any machine fetch it.
set(frontend_tags --python-version 3.11 --platform manylinux_2_28_x86_64)
set(frontend_hash fde19f36d52b93a2a99f01b7d6f3226a7bb1b36a82f27e7e044d261683a263a2)

if(DEFINED ENV{CUDNN_FRONTEND_ROOT})
  set(TBENCH_CUDNN_FRONTEND "$ENV{CUDNN_FRONTEND_ROOT}" CACHE INTERNAL "")
  if(NOT EXISTS "${TBENCH_CUDNN_FRONTEND}/include/cudnn_frontend.h")
    message(FATAL_ERROR "CUDNN_FRONTEND_ROOT is ${TBENCH_CUDNN_FRONTEND}, which has no include/cudnn_frontend.h")
  endif()
  set(TBENCH_CUDNN_FRONTEND_IS_GIVEN ON CACHE INTERNAL "")
endif()
if(TBENCH_CUDNN_FRONTEND_IS_GIVEN)
  return()
endif()

if(NOT "$ENV{TBENCH_CACHE}" STREQUAL "")
  set(cache "$ENV{TBENCH_CACHE}")
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(cache "$ENV{XDG_CACHE_HOME}/tbench")
else()
  set(cache "$ENV{HOME}/.cache/tbench")
endif()
set(folder "${cache}/cudnn-frontend-${frontend_version}")
set(TBENCH_CUDNN_FRONTEND "${folder}" CACHE INTERNAL "")
if(EXISTS "${folder}/complete")
  return()
endif()

function(fetch_frontend)
  file(LOCK "${folder}.lock" GUARD FUNCTION)
  if(EXISTS "${folder}/complete")
    return()
  endif()
  message(STATUS "Fetching cudnn-frontend ${frontend_version} into ${folder}")
  file(REMOVE_RECURSE "${folder}")
  file(WRITE "${folder}/wheel/requirements.txt"
       "nvidia-cudnn-frontend==${frontend_version} --hash=sha256:${frontend_hash}\n")
  find_program(python NAMES python3 NO_CACHE)
  execute_process(COMMAND "${python}" -m pip download --quiet --no-deps --only-binary :all: ${frontend_tags}
                          --requirement requirements.txt
                  WORKING_DIRECTORY "${folder}/wheel" RESULT_VARIABLE status ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "The CUDA module needs the headers of nvidia-cudnn-frontend ${frontend_version}, and pip could "
                        "not fetch its wheel (${status}):\n${complaint}\nUnpack that wheel, and set CUDNN_FRONTEND_ROOT "
                        "to the folder. Or set TBENCH_CUDA=OFF to build for CPUs only.")
  endif()
  file(GLOB wheel "${folder}/wheel/*.whl")
  file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${folder}" PATTERNS "include/*" "*.dist-info/licenses/*")
  file(REMOVE_RECURSE "${folder}/wheel")
  file(TOUCH "${folder}/complete")
endfunction()
fetch_frontend()
