find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(programs)
if(KERNTIME_HAS_CUPTI)
  add_subdirectory(gpu)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp cli/*.cpp gpu/*.cpp)
add_executable(kerntime_tests ${test_sources})
target_include_directories(kerntime_tests PRIVATE .)
target_compile_definitions(kerntime_tests PRIVATE KERNTIME_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(kerntime_tests PRIVATE -O0)  # much quicker to build
target_link_libraries(kerntime_tests PRIVATE
  kerntime_bench kerntime_timers kerntime_cutil kerntime_core
  nlohmann_json::nlohmann_json GTest::gtest GTest::gtest_main)
gtest_discover_tests(kerntime_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 120)
