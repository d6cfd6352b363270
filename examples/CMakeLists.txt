add_custom_target(demo_programs DEPENDS kerntime)
if(KERNTIME_HAS_CUDA)
  kerntime_program(naive_timer examples naive_timer.cu)
  add_dependencies(demo_programs naive_timer)

  kerntime_program(overlap examples overlap.cu)
  target_link_libraries(overlap PRIVATE kerntime::timers)

  kerntime_openmp_program(heat examples heat.cu)

  foreach(name square convolution sort binomial pipeline row_sums)
    kerntime_openmp_program(${name} examples ${name}.cu)
    target_link_libraries(${name} PRIVATE kerntime::bench)
  endforeach()
endif()
