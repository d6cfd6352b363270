foreach(name basic_timers wrong_timers right_timers)
  kerntime_openmp_program(${name} tests/programs cases/${name}.cu)
endforeach()
kerntime_program(workloads tests/programs programs/workloads.cu)
kerntime_program(faults tests/programs programs/faults.cu)

kerntime_program(faults_shared_cudart tests/programs programs/faults.cu)
set_target_properties(faults_shared_cudart PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

kerntime_program(gpu_suite tests/programs programs/gpu_suite.cu)
target_link_libraries(gpu_suite PRIVATE kerntime::bench ${CMAKE_DL_LIBS})
