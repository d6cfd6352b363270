foreach(name basic_timers wrong_timers right_timers)
  kerntime_openmp_program(${name} tests/programs cases/${name}.cu)
endforeach()
kerntime_program(workloads tests/programs programs/workloads.cu)
kerntime_program(faults tests/programs programs/faults.cu)

kerntime_program(faults_shared_cudart tests/programs programs/faults.cu)
set_target_properties(faults_shared_cudart PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

kerntime_program(gpu_suite tests/programs programs/gpu_suite.cu)
target_link_libraries(gpu_suite PRIVATE kerntime::bench ${CMAKE_DL_LIBS})
kerntime_program(scoped tests/programs programs/scoped.cu)
target_link_libraries(scoped PRIVATE kerntime::timers)
kerntime_program(old_style tests/programs programs/old_style.cu)
target_link_libraries(old_style PRIVATE kerntime::cutil)
target_compile_options(old_style PRIVATE -Wno-deprecated-declarations)  # as CUDA 12 calls them

if(MPI_FOUND)
  kerntime_program(gpu_ranks tests/programs programs/gpu_ranks.cu)
  target_include_directories(gpu_ranks SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
  target_compile_definitions(gpu_ranks PRIVATE ${MPI_CXX_COMPILE_DEFINITIONS})
  target_link_libraries(gpu_ranks PRIVATE ${MPI_CXX_LIBRARIES})
endif()
