// Kernels of 50 µs or more on a large card, over all four limits. A comment gives the limit where
// it does not depend on the card. benchmarks/limits.py sets them all against Nsight Compute.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <cstdlib>
#include <cstring>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

__device__ unsigned place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(float* x) { x[place()] = static_cast<float>(place() % 1021) / 1021; }

__global__ void copy_wide(const float4* x, float4* y) {  // limit: memory
  y[place()] = x[place()];
}

__global__ void read_strided(const float* x, float* y) {  // limit: memory
  const unsigned i = place();
  y[i] = x[i * 16] + x[i * 16 + 8];
}

__global__ void transpose_naively(const float* x, float* y, unsigned side) {  // limit: memory
  y[place() % side * side + place() / side] = x[place()];
}

__global__ void reread_cache(const float4* x, float* y, unsigned count) {  // limit: memory
  float sum = 0;
  for (unsigned i = 0; i < 64; ++i) sum += __ldcg(&x[(place() + i * 40960) % count]).x;
  y[place()] = sum;
}

__global__ void bank_conflicts(float* y) {  // limit: memory
  __shared__ volatile float tile[256 * 32];
  float sum = 0;
  for (unsigned i = 0; i < 32; ++i) tile[threadIdx.x * 32 + i] = static_cast<float>(i);
  for (unsigned i = 0; i < 32; ++i) sum += tile[threadIdx.x * 32 + i];
  y[place()] = sum;
}

template <class Real>
__device__ Real polynomial(Real a, int rounds) {
  Real b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 8
  for (int i = 0; i < rounds; ++i) {
    a = a * a + b;
    b = b * b + c;
    c = c * c + d;
    d = d * d + a;
  }
  return a + b + c + d;
}

__global__ void single_precision(float* y) {  // limit: compute
  y[place()] = polynomial(y[place()], 1024);
}

__global__ void double_precision(double* y) {  // limit: compute
  y[place()] = polynomial(y[place()], 512);
}

__global__ void sines(float* y) {  // limit: compute
  float a = y[place()];
  for (int i = 0; i < 512; ++i) a = __sinf(a);
  y[place()] = a;
}

__global__ void hashes(unsigned* y, unsigned rounds) {  // limit: compute
  unsigned a = place();
#pragma unroll 8
  for (unsigned i = 0; i < rounds; ++i) a = (a ^ (a >> 7)) + i;
  y[place()] = a;
}

// Its shared memory leaves room for few blocks.
__global__ void chase(const float* x, float* y, unsigned count) {  // limit: latency
  unsigned at = blockIdx.x;
#pragma unroll 1
  for (int i = 0; i < 40; ++i) at = (at * 2654435761U + __float_as_uint(x[at])) % count;
  y[place()] = static_cast<float>(at);
}

__global__ void add_to_one(float* y) {  // limit: latency
  atomicAdd(y, 1.0F);
}

__global__ void local_array(const float* x, float* y, unsigned count) {
  float own[64] = {};
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i) own[__float_as_uint(x[place() + i]) % 64] += 1;
  y[place()] = own[count % 64];
}

__global__ void few_blocks(float* y) {  // limit: too-small
  y[place()] = polynomial(y[place()], 16384);
}

__global__ void one_block_sums(const float* x, float* y, unsigned count) {  // limit: too-small
  float sum = 0;
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) sum += x[i];
  y[threadIdx.x] = sum;
}

__global__ void brief(float* y) { y[place()] = 1; }

int main(int argc, char** argv) {
  constexpr unsigned count = 1 << 26, side = 1 << 13, some = 1 << 20;
  constexpr int n = 4096;
  float *x, *y;
  void* scratch;
  std::size_t scratch_bytes = 1 << 24;
  cudaMalloc(&x, count * sizeof(float));
  cudaMalloc(&y, count * sizeof(float));
  cudaMalloc(&scratch, scratch_bytes);
  fill<<<count / 256, 256>>>(x);
  if (argc > 2 && std::strcmp(argv[2], "together") == 0) {
    cudaStream_t streams[2];
    for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
    few_blocks<<<8, 128>>>(y);
    for (int i = 0; i < 20; ++i) {
      few_blocks<<<4, 128, 0, streams[0]>>>(y);
      one_block_sums<<<1, 256, 0, streams[1]>>>(x, y + some, 4 * some);
    }
    return cudaDeviceSynchronize();
  }
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float one = 1, zero = 0;
  for (int round = 0; round < (argc > 1 ? std::atoi(argv[1]) : 3); ++round) {
    copy_wide<<<count / 1024, 256>>>(reinterpret_cast<float4*>(x), reinterpret_cast<float4*>(y));
    single_precision<<<some / 256, 256>>>(y);
    read_strided<<<count / 16 / 256, 256>>>(x, y);
    double_precision<<<some / 128, 128>>>(reinterpret_cast<double*>(y));
    transpose_naively<<<count / 512, 512>>>(x, y, side);
    sines<<<some / 256, 256>>>(y);
    reread_cache<<<some / 256, 256>>>(reinterpret_cast<float4*>(x), y, some / 2);
    bank_conflicts<<<2048, 256>>>(y);
    hashes<<<some / 64, 64>>>(reinterpret_cast<unsigned*>(y), 1024);
    chase<<<4096, 32, 40 << 10>>>(x, y, count);
    add_to_one<<<2048, 256>>>(y);
    local_array<<<some / 96, 96>>>(x, y, 16);
    few_blocks<<<8, 128>>>(y);
    one_block_sums<<<1, 256>>>(x, y, some);
    brief<<<1, 32>>>(y);
    cub::DeviceReduce::Sum(scratch, scratch_bytes, x, y, count);
    cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, x, y, count);
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2048, 2048, 2048, &one, x, n, x, n, &zero, y, n);
    cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, x, CUDA_R_16BF, n, x + count / 2,
                 CUDA_R_16BF, n, &zero, y, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
