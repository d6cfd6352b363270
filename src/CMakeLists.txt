# Everything that needs no CUDA, apart from the command line.
file(GLOB core_sources CONFIGURE_DEPENDS
  base/*.cpp recording/*.cpp collect/*.cpp analysis/*.cpp audit/*.cpp report/*.cpp
  stats/*.cpp results/*.cpp clocks/*.cpp)
add_library(kerntime_core STATIC ${core_sources})
target_include_directories(kerntime_core PUBLIC . ../include)
target_include_directories(kerntime_core SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(kerntime_core PUBLIC KERNTIME_VERSION="${PROJECT_VERSION}")
target_link_libraries(kerntime_core
  PUBLIC kerntime_checked PRIVATE nlohmann_json::nlohmann_json ${KERNTIME_ZSTD})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kerntime ${cli_sources})
target_link_libraries(kerntime PRIVATE kerntime_device CLI11::CLI11)
set_target_properties(kerntime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(kerntime kerntime_recorder)

add_library(kerntime_device STATIC)
target_link_libraries(kerntime_device PUBLIC kerntime_core Threads::Threads ${CMAKE_DL_LIBS})
if(KERNTIME_HAS_CUPTI)
  target_sources(kerntime_device PRIVATE
    device/cuda_device.cpp device/cuda_events.cpp device/gpu_monitor.cpp device/kernel_tracer.cpp
    device/kernels.cu cupti/library.cpp)
  target_link_libraries(kerntime_device PRIVATE kerntime_cupti_headers)
else()
  target_sources(kerntime_device PRIVATE device/no_device.cpp)
endif()

# The libraries that users link: kerntime::bench, kerntime::timers and kerntime::cutil.
foreach(name bench timers)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(kerntime_${name} STATIC ${sources})
  add_library(kerntime::${name} ALIAS kerntime_${name})
  target_include_directories(kerntime_${name} PUBLIC ../include)
  target_link_libraries(kerntime_${name} PRIVATE kerntime_device)
endforeach()
add_library(kerntime_cutil INTERFACE)
add_library(kerntime::cutil ALIAS kerntime_cutil)
target_include_directories(kerntime_cutil INTERFACE ../compat)

add_subdirectory(recorder)
