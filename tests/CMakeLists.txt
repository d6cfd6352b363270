find_package(GTest REQUIRED)
include(GoogleTest)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

add_subdirectory(programs)
if(NOT KERNTIME_SANITIZE)
  add_subdirectory(install)
endif()
if(KERNTIME_HAS_CUPTI)
  add_subdirectory(gpu)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS support/*.cpp common/*.cpp profiler/*.cpp
  profiler/rules/*.cpp library/*.cpp tool/*.cpp gpu/*.cpp)
add_executable(kerntime_tests ${test_sources})
target_include_directories(kerntime_tests PRIVATE .)
target_compile_definitions(kerntime_tests PRIVATE KERNTIME_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(KERNTIME_HAS_CUPTI)
  target_compile_definitions(kerntime_tests PRIVATE KERNTIME_HAS_CUDA)
endif()
target_compile_options(kerntime_tests PRIVATE -O0)  # much quicker to build
target_link_libraries(kerntime_tests PRIVATE
  kerntime_core kerntime_internal kerntime_all_folders kerntime_cutil GTest::gtest_main ${KERNTIME_ZSTD})
set_target_properties(kerntime_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

add_test(NAME Pinned.EveryReportOfEverySavedFile COMMAND bash -c
  "diff digests.txt <(./digests.sh '$<TARGET_FILE:kerntime>')"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/pinned)

# The same line compiles in a folder that may use "recording", and not in one that may not.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/probe.cpp "#include \"recording/records.hpp\"\n")
set(probe ${CMAKE_CXX_COMPILER} -std=c++20 -E -o /dev/null probe.cpp -I ${PROJECT_SOURCE_DIR}/include)
add_test(NAME Layers.AnIncludeFromBelowCompiles
  COMMAND ${probe} -I ${PROJECT_BINARY_DIR}/layers/kerntime_model)
add_test(NAME Layers.AnIncludeFromAnotherPartDoesNot
  COMMAND ${probe} -I ${PROJECT_BINARY_DIR}/layers/kerntime_measure)
set_tests_properties(Layers.AnIncludeFromAnotherPartDoesNot PROPERTIES
  PASS_REGULAR_EXPRESSION "recording/records.hpp.*(No such file|not found)")
add_test(NAME Layers.TheLibraryHasNoSymbolOfFmtOrNlohmann COMMAND bash -c
  "names=$(nm -C '$<TARGET_FILE:kerntime_library>') && ! grep -E '\\b(fmt|nlohmann)::' <<<\"$names\"")
add_test(NAME Layers.TheLibrarysCoreNeitherPrintsNorSignalsNorSpawns COMMAND bash -c
  "names=$(nm -u $<JOIN:$<TARGET_OBJECTS:kerntime_measure>;$<TARGET_OBJECTS:kerntime_device>, >) &&
   ! grep -wE 'std(out|err)|_ZSt4c(out|err)|printf|puts|signal|sigaction|fork|posix_spawn' <<<\"$names\"")

# Suites that time real programs need the machine to themselves.
set(timed Run.*:Harm.*:Gate.*:Interim.*:Differential*:HostAudit.*:Suite.*:Compare.*:Job.*:Timers.*:Stopwatch.*:Cutil.*:Clocks.*:FakeCupti.*:Gpu*)
set(discovery NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
gtest_discover_tests(kerntime_tests TEST_FILTER ${timed} ${discovery} RUN_SERIAL ON)
gtest_discover_tests(kerntime_tests TEST_FILTER -${timed} ${discovery})
