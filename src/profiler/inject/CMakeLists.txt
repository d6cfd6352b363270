# It compiles what it uses of the common folders again, without exceptions.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kerntime_recorder MODULE)
if(KERNTIME_HAS_CUPTI)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
  file(GLOB cupti_sources CONFIGURE_DEPENDS ../../common/cupti/*.cpp)
  list(FILTER sources EXCLUDE REGEX without_cupti)
  list(APPEND sources ${gpu_sources} ${cupti_sources}
    ../../common/cuda/call_roles.cpp ../../common/cuda/counts.cpp)
  target_link_libraries(kerntime_recorder PRIVATE kerntime_cupti_headers)
endif()
target_sources(kerntime_recorder PRIVATE ${sources})

kerntime_may_include(kerntime_recorder inject base cuda cupti recording)
target_link_libraries(kerntime_recorder PRIVATE kerntime_warnings Threads::Threads ${CMAKE_DL_LIBS})
# Optimised in every build type, since the dlopen hook relies on a tail call. The general model of
# thread-local storage may allocate on a thread's first access.
target_compile_options(kerntime_recorder PRIVATE
  -O2 -fno-exceptions -fno-rtti -U_FORTIFY_SOURCE -ftls-model=initial-exec)
# Its C++ runtime is linked in and hidden, because the program may bring an older one.
target_link_options(kerntime_recorder PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--wrap=_Unwind_Find_FDE
  LINKER:--gc-sections LINKER:--as-needed
  LINKER:-z,defs LINKER:-z,now LINKER:-z,nodelete)
set_target_properties(kerntime_recorder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0  # which also lets the hooks inline across files
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
