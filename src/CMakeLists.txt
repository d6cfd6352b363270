# Everything that needs no CUDA, apart from the command line.
file(GLOB core_sources CONFIGURE_DEPENDS
  base/*.cpp recording/*.cpp collect/*.cpp analysis/*.cpp audit/*.cpp report/*.cpp)
add_library(kerntime_core STATIC ${core_sources})
target_include_directories(kerntime_core PUBLIC .)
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

add_subdirectory(recorder)
