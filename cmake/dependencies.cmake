# scripts/dependencies.sh fills .deps/ for a user without root.
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps ${PROJECT_SOURCE_DIR}/.deps/usr)

find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 2 REQUIRED)

# Not every distribution ships zstd's CMake package.
find_package(zstd CONFIG QUIET)
if(TARGET zstd::libzstd_shared)
  set(KERNTIME_ZSTD zstd::libzstd_shared)
else()
  find_path(KERNTIME_ZSTD_INCLUDE zstd.h REQUIRED)
  find_library(KERNTIME_ZSTD_LIBRARY zstd REQUIRED)
  add_library(kerntime_zstd INTERFACE)
  target_include_directories(kerntime_zstd SYSTEM INTERFACE ${KERNTIME_ZSTD_INCLUDE})
  target_link_libraries(kerntime_zstd INTERFACE ${KERNTIME_ZSTD_LIBRARY})
  set(KERNTIME_ZSTD kerntime_zstd)
endif()
