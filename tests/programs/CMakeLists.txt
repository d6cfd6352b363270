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

kerntime_program(hazards tests/programs hazards.cpp)
target_link_libraries(hazards PRIVATE ${CMAKE_DL_LIBS})
# Binding lazily would take more stack than some of its cases have.
target_link_options(hazards PRIVATE LINKER:-z,now)
set_target_properties(hazards PROPERTIES BUILD_RPATH "$ORIGIN/private" ENABLE_EXPORTS ON)
kerntime_test_library(pool pool.cpp)
target_compile_options(pool PRIVATE -g)
target_link_libraries(pool PRIVATE Threads::Threads)
foreach(kind_and_ranks serial:1 slow:3)
  string(REPLACE : ";" parts ${kind_and_ranks})
  list(POP_FRONT parts kind ranks)
  kerntime_test_library(${kind}_mpi fake_mpi.cpp)
  target_compile_definitions(${kind}_mpi PRIVATE RANKS=${ranks})
  kerntime_test_library(plugin_on_${kind}_mpi mpi_plugin.cpp)
  target_compile_options(plugin_on_${kind}_mpi PRIVATE -O2)
  target_link_libraries(plugin_on_${kind}_mpi PRIVATE ${kind}_mpi)
endforeach()

if(KERNTIME_HAS_CUPTI)
  # The second is a newer copy under the same name, such as PyTorch brings.
  foreach(copy fake_cupti newer_cupti)
    kerntime_test_library(${copy} fake_cupti.cpp)
    target_link_libraries(${copy} PRIVATE kerntime_cupti_headers)
    set_target_properties(${copy} PROPERTIES NO_SONAME ON)
    target_link_options(${copy} PRIVATE LINKER:-soname,libnewer_cupti.so LINKER:-Bsymbolic)
  endforeach()
  target_compile_definitions(newer_cupti PRIVATE IS_NEWER)
  kerntime_test_library(nvidia-ml fake_nvml.cpp)
  set_target_properties(nvidia-ml PROPERTIES SOVERSION 1)
  kerntime_program(domains tests/programs domains.cpp)
  target_link_libraries(domains PRIVATE kerntime_cupti_headers ${CMAKE_DL_LIBS})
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
