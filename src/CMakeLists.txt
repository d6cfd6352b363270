# libkerntime.a: all that a user's program links. It needs no library but the CUDA runtime.
file(GLOB library_sources CONFIGURE_DEPENDS
  base/*.cpp stats/*.cpp results/*.cpp render/*.cpp report/results/*.cpp bench/*.cpp timers/*.cpp)
add_library(kerntime_library STATIC ${library_sources})
set_target_properties(kerntime_library PROPERTIES
  OUTPUT_NAME kerntime
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  POSITION_INDEPENDENT_CODE ON)
target_include_directories(kerntime_library PUBLIC ../include)
target_compile_features(kerntime_library INTERFACE cxx_std_17)
target_compile_options(kerntime_library PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
target_link_libraries(kerntime_library PRIVATE kerntime_internal Threads::Threads ${CMAKE_DL_LIBS})
kerntime_precompile(kerntime_library)
if(KERNTIME_HAS_CUPTI)
  # These are objects, not the library's own sources, so that a project with no CUDA language of
  # its own can link it.
  add_library(kerntime_kernels OBJECT device/kernels.cu)
  # Machine code for every card that the toolkit knows: a driver refuses PTX that is newer than itself.
  set_target_properties(kerntime_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_ARCHITECTURES OFF)
  target_compile_options(kerntime_kernels PRIVATE -arch=all-major -Wno-deprecated-gpu-targets)
  target_include_directories(kerntime_kernels PRIVATE . ../include)
  target_link_libraries(kerntime_kernels PRIVATE kerntime_warnings)
  target_sources(kerntime_library PRIVATE
    device/cuda_device.cpp device/cuda_events.cpp device/gpu_monitor.cpp device/kernel_tracer.cpp
    cupti/library.cpp $<TARGET_OBJECTS:kerntime_kernels>)
  target_link_libraries(kerntime_library PRIVATE kerntime_cupti_headers CUDA::cudart_static)
else()
  target_sources(kerntime_library PRIVATE device/no_device.cpp)
endif()
add_library(kerntime::bench ALIAS kerntime_library)
add_library(kerntime::timers ALIAS kerntime_library)

add_library(kerntime_cutil INTERFACE)
add_library(kerntime::cutil ALIAS kerntime_cutil)
target_include_directories(kerntime_cutil INTERFACE ../compat)

if(NOT KERNTIME_TOOL)
  return()
endif()

# The kerntime program, apart from its command line.
file(GLOB core_sources CONFIGURE_DEPENDS
  recording/*.cpp collect/*.cpp analysis/*.cpp audit/*.cpp clocks/*.cpp compare/*.cpp diff/*.cpp
  job/*.cpp report/*.cpp report/run/*.cpp)
add_library(kerntime_core STATIC ${core_sources})
target_link_libraries(kerntime_core
  PUBLIC kerntime_library kerntime_internal PRIVATE ${KERNTIME_ZSTD})
kerntime_precompile(kerntime_core)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kerntime ${cli_sources})
target_link_libraries(kerntime PRIVATE kerntime_core CLI11::CLI11)
set_target_properties(kerntime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(kerntime kerntime_recorder)

add_subdirectory(recorder)
