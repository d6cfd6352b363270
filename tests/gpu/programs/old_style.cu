// Written as in 2009: a cutil timer around a launch, and the wait somewhere else.
#include <cutil_inline.h>

__global__ void count_up(float* values, int rounds) {
  for (int i = 0; i < rounds; i++) values[threadIdx.x] = values[threadIdx.x] * 0.5f + 1.0f;
}

int main(int argc, char** argv) {
  CUT_DEVICE_INIT(argc, argv);
  float* values;
  CUDA_SAFE_CALL(cudaMalloc((void**)&values, 256 * sizeof(float)))
  count_up<<<1, 256>>>(values, 1);
  cutilSafeCall(cudaThreadSynchronize());

  unsigned int timer = 0;
  CUT_SAFE_CALL(cutCreateTimer(&timer));
  cutilCheckError(cutStartTimer(timer));
  count_up<<<1, 256>>>(values, 1000000);
  CUT_CHECK_ERROR("Kernel execution failed");
  cutilCheckError(cutStopTimer(timer));
  printf("Processing time: %f (ms)\n", cutGetTimerValue(timer));

  cudaThreadSynchronize();
  cutilCheckMsg("Kernel execution failed");
  CUT_SAFE_CALL(cutDeleteTimer(timer));
  cudaThreadExit();
  CUT_EXIT(argc, argv);
}
