# Programs that need no GPU, for the end-to-end tests to record.
find_package(OpenMP REQUIRED COMPONENTS CXX)
kerntime_program(host_timers tests/programs host_timers.cpp)
target_link_libraries(host_timers PRIVATE OpenMP::OpenMP_CXX)

kerntime_program(behaviours tests/programs behaviours.cpp)
target_link_libraries(behaviours PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(behaviours PROPERTIES BUILD_RPATH "$ORIGIN/private")

kerntime_program(one_timer tests/programs one_timer.cpp)
kerntime_program(one_timer_fortified tests/programs one_timer.cpp)
target_compile_options(one_timer_fortified PRIVATE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
kerntime_program(one_timer_without_g tests/programs one_timer.cpp)
target_compile_options(one_timer_without_g PRIVATE -g0)
kerntime_program(one_timer_asan tests/programs one_timer.cpp)
target_compile_options(one_timer_asan PRIVATE -fsanitize=address)
target_link_options(one_timer_asan PRIVATE -fsanitize=address)

function(kerntime_test_library name source)
  add_library(${name} SHARED ${source})
  target_link_libraries(${name} PRIVATE kerntime_warnings ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs/private)
endfunction()
kerntime_test_library(greeter greeter.cpp)

if(KERNTIME_HAS_CUPTI)
  kerntime_test_library(fake_cupti fake_cupti.cpp)
  target_link_libraries(fake_cupti PRIVATE kerntime_cupti_headers)
endif()

kerntime_program(cpu_suite tests/programs cpu_suite.cpp)
target_link_libraries(cpu_suite PRIVATE kerntime::bench)
set_target_properties(cpu_suite PROPERTIES CXX_STANDARD 17)  # the public headers must allow it

set(timers ${PROJECT_SOURCE_DIR}/src/timers)
kerntime_program(scope_races tests/programs
  scope_races.cpp ${timers}/histogram.cpp ${timers}/registry.cpp ${timers}/thread_scopes.cpp
  ${timers}/ticks.cpp)
target_include_directories(scope_races PRIVATE .. ../../src ../../include)
target_compile_options(scope_races PRIVATE -fsanitize=thread)
target_link_options(scope_races PRIVATE -fsanitize=thread)

if(MPI_FOUND)
  kerntime_program(ranks tests/programs ranks.cpp)
  target_link_libraries(ranks PRIVATE MPI::MPI_CXX)
endif()
