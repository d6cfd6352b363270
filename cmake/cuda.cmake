# Sets KERNTIME_HAS_CUDA, and KERNTIME_CUPTI_INCLUDE if CUPTI's headers are there too.
set(KERNTIME_HAS_CUDA OFF)
if(KERNTIME_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()

if(KERNTIME_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # For the examples and tests: machine code for Ampere, Ada and Hopper, and PTX for other cards.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
  enable_language(CUDA)
  set(KERNTIME_HAS_CUDA ON)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH KERNTIME_CUDA_ROOT)
  find_path(KERNTIME_CUPTI_INCLUDE cupti.h
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ${KERNTIME_CUDA_ROOT}/extras/CUPTI/include)
endif()

if(KERNTIME_HAS_CUDA AND KERNTIME_CUPTI_INCLUDE)
  set(KERNTIME_HAS_CUPTI ON)
  add_library(kerntime_cupti_headers INTERFACE)
  target_include_directories(kerntime_cupti_headers SYSTEM INTERFACE
    ${KERNTIME_CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(kerntime_cupti_headers INTERFACE
    KERNTIME_CUDA_ROOT="${KERNTIME_CUDA_ROOT}")
else()
  set(KERNTIME_HAS_CUPTI OFF)
  message(NOTICE "No CUDA 12 or later with CUPTI: this build reads recordings and audits host "
                 "timers, but cannot record GPU work")
endif()
