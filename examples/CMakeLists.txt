if(KERNTIME_HAS_CUDA)
  kerntime_program(naive_timer examples naive_timer.cu)
endif()
