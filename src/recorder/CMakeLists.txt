add_library(kerntime_recorder MODULE
  clock_hooks.cpp jump_hooks.cpp lifecycle.cpp lines.cpp loaded_modules.cpp loader_hooks.cpp
  mpi_hooks.cpp output_hooks.cpp polls.cpp redirect.cpp session.cpp shelter.cpp spool_file.cpp
  stacks.cpp thread_log.cpp)
if(KERNTIME_HAS_CUPTI)
  target_sources(kerntime_recorder PRIVATE
    cupti/activities.cpp cupti/buffers.cpp cupti/calls.cpp cupti/decode.cpp cupti/flusher.cpp
    cupti/injection.cpp cupti/own_profiler.cpp cupti/parent_kernels.cpp
    nvtx.cpp ../cupti/library.cpp ../recording/call_roles.cpp)
  target_link_libraries(kerntime_recorder PRIVATE kerntime_cupti_headers)
else()
  target_sources(kerntime_recorder PRIVATE without_cupti.cpp)
endif()

target_include_directories(kerntime_recorder PRIVATE ..)
target_link_libraries(kerntime_recorder PRIVATE kerntime_warnings Threads::Threads ${CMAKE_DL_LIBS})
# Optimised in every build type, since the dlopen hook relies on a tail call. The general model of
# thread-local storage may allocate on a thread's first access.
target_compile_options(kerntime_recorder PRIVATE
  -O2 -fno-exceptions -fno-rtti -U_FORTIFY_SOURCE -ftls-model=initial-exec)
set_source_files_properties(shelter.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)  # it has assembly
# Its C++ runtime is linked in and hidden, because the program may bring an older one.
target_link_options(kerntime_recorder PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections LINKER:--as-needed
  LINKER:-z,defs LINKER:-z,now LINKER:-z,nodelete)
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_across_files LANGUAGES CXX)
set_target_properties(kerntime_recorder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
