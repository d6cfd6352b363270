# Another project's use of kerntime. With KERNTIME_GIT set it fetches kerntime; otherwise it finds it.
cmake_minimum_required(VERSION 3.22)
project(uses_kerntime LANGUAGES CXX)

if(KERNTIME_GIT)
  include(FetchContent)
  FetchContent_Declare(kerntime GIT_REPOSITORY ${KERNTIME_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(kerntime)
else()
  find_package(kerntime 0.1 REQUIRED)
endif()

add_executable(host_only host_only.cpp)
target_link_libraries(host_only PRIVATE kerntime::bench kerntime::timers kerntime::cutil)

if(WITH_CUDA)
  enable_language(CUDA)
  add_executable(with_cuda with_cuda.cu)
  target_link_libraries(with_cuda PRIVATE kerntime::bench)
endif()
