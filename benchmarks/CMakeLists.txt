kerntime_program(clock_reads benchmarks clock_reads.cpp)
if(KERNTIME_HAS_CUDA)
  kerntime_program(launches benchmarks launches.cu)
endif()
