# docs/architecture.md says what each folder is for.
kerntime_folder(common/base ONLY)
set_source_files_properties(common/base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it defines fmt
kerntime_folder(common/stats ONLY USES base)
kerntime_folder(common/cuda ONLY USES base)
kerntime_folder(common/render)

kerntime_folder(library/results USES render)
kerntime_folder(library/measure USES device results)
kerntime_folder(library/scopes USES device results)
kerntime_folder(library/api USES measure scopes device results render)
set(library_folders base stats cuda render results device measure scopes api)

# Machine code for every card that the toolkit knows: a driver refuses PTX that is newer than itself.
function(kerntime_own_kernels name source folder)
  add_library(kerntime_${name} OBJECT ${source})
  kerntime_may_include(kerntime_${name} ${folder})
  set_target_properties(kerntime_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_ARCHITECTURES OFF)
  target_compile_options(kerntime_${name} PRIVATE -arch=all-major -Wno-deprecated-gpu-targets)
  target_link_libraries(kerntime_${name} PRIVATE kerntime_warnings)
endfunction()

if(KERNTIME_HAS_CUPTI)
  kerntime_folder(common/cupti)
  kerntime_folder(library/device USES cupti results WITHOUT no_device.cpp)
  target_link_libraries(kerntime_cupti PRIVATE kerntime_cupti_headers)
  target_link_libraries(kerntime_device PRIVATE kerntime_cupti_headers)

  kerntime_own_kernels(kernels library/device/kernels.cu device)
  list(APPEND library_folders cupti kernels)
else()
  kerntime_folder(library/device USES results
    WITHOUT active_gpu.cpp cuda_device.cpp cuda_events.cpp gpu_monitor.cpp kernel_counters.cpp
      kernel_tracer.cpp)
endif()

# libkerntime.a: all that a user's program links. It needs no library but the CUDA runtime. It is made
# of objects, so that a project with no CUDA language of its own can link it.
kerntime_objects_of(objects ${library_folders})
add_library(kerntime_library STATIC ${objects})
set_target_properties(kerntime_library PROPERTIES
  OUTPUT_NAME kerntime LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(kerntime_library INTERFACE ../include)
target_compile_features(kerntime_library INTERFACE cxx_std_17)
target_link_libraries(kerntime_library PRIVATE kerntime_checked Threads::Threads ${CMAKE_DL_LIBS})
if(KERNTIME_HAS_CUPTI)
  target_link_libraries(kerntime_library PRIVATE CUDA::cudart_static)
endif()
add_library(kerntime::bench ALIAS kerntime_library)
add_library(kerntime::timers ALIAS kerntime_library)

add_library(kerntime_cutil INTERFACE)
add_library(kerntime::cutil ALIAS kerntime_cutil)
target_include_directories(kerntime_cutil INTERFACE ../compat)

if(KERNTIME_PYTHON)
  add_subdirectory(tool/python)
endif()
if(NOT KERNTIME_TOOL)
  return()
endif()

kerntime_folder(profiler/recording)
target_link_libraries(kerntime_recording PRIVATE ${KERNTIME_ZSTD})
add_subdirectory(profiler/inject)
kerntime_folder(profiler/collect USES recording)
target_link_libraries(kerntime_collect PRIVATE kerntime_libdw)
kerntime_folder(profiler/model USES recording)
kerntime_folder(profiler/analysis USES recording model)
kerntime_folder(profiler/audit USES recording model)

set(profiler recording collect model analysis audit)
set(library results device measure scopes)
kerntime_folder(tool/session USES ${profiler})
kerntime_folder(tool/compare USES ${profiler} session results)
kerntime_folder(tool/report USES ${profiler} ${library} render session compare)
set(probes probes)
if(KERNTIME_HAS_CUPTI)
  kerntime_folder(tool/probes USES device results WITHOUT no_prober.cpp)
  target_link_libraries(kerntime_probes PRIVATE kerntime_cupti_headers)
  kerntime_own_kernels(halving tool/probes/halving.cu probes)
  list(APPEND probes halving)
else()
  kerntime_folder(tool/probes WITHOUT prober.cpp)
endif()
kerntime_folder(tool/cli USES ${profiler} ${library} api render session compare report probes)
target_link_libraries(kerntime_cli PRIVATE CLI11::CLI11)

# The kerntime program, apart from its command line.
kerntime_objects_of(objects ${profiler} session compare report)
add_library(kerntime_core STATIC ${objects})
set_target_properties(kerntime_core PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(kerntime_core PUBLIC kerntime_library PRIVATE kerntime_libdw ${KERNTIME_ZSTD})

kerntime_objects_of(objects cli ${probes})
add_executable(kerntime ${objects})
target_link_libraries(kerntime PRIVATE kerntime_core)
set_target_properties(kerntime PROPERTIES
  LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(kerntime kerntime_recorder)
