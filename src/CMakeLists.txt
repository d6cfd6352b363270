# Everything that needs no CUDA, apart from the command line.
file(GLOB core_sources CONFIGURE_DEPENDS
  base/*.cpp recording/*.cpp collect/*.cpp analysis/*.cpp audit/*.cpp report/*.cpp
  stats/*.cpp results/*.cpp)
add_library(kerntime_core STATIC ${core_sources})
target_include_directories(kerntime_core PUBLIC . ../include)
target_include_directories(kerntime_core SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(kerntime_core PUBLIC KERNTIME_VERSION="${PROJECT_VERSION}")
target_link_libraries(kerntime_core
  PUBLIC kerntime_checked PRIVATE nlohmann_json::nlohmann_json ${KERNTIME_ZSTD})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kerntime ${cli_sources})
target_link_libraries(kerntime PRIVATE kerntime_core CLI11::CLI11)
set_target_properties(kerntime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(kerntime kerntime_recorder)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_library(kerntime_bench STATIC ${bench_sources})
add_library(kerntime::bench ALIAS kerntime_bench)
target_include_directories(kerntime_bench PUBLIC ../include)
target_link_libraries(kerntime_bench PRIVATE kerntime_core Threads::Threads)
if(KERNTIME_HAS_CUPTI)
  target_sources(kerntime_bench PRIVATE
    device/cuda_device.cpp device/gpu_monitor.cpp device/kernel_tracer.cpp device/kernels.cu
    cupti/library.cpp)
  target_link_libraries(kerntime_bench PRIVATE kerntime_cupti_headers ${CMAKE_DL_LIBS})
else()
  target_sources(kerntime_bench PRIVATE device/no_device.cpp)
endif()

add_subdirectory(recorder)
