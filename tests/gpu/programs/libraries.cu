// NVIDIA's libraries, graphs and threads, each printing a result that never varies. The words on
// the command line are run in turn, so that measuring can come before or after any of them.
#include <cublas_v2.h>
#include <cufft.h>
#include <cusparse.h>

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <kerntime/bench.hpp>
#include <kerntime/results.hpp>
#include <thread>
#include <vector>

#include "../cases/cases.cuh"

constexpr int side = 256, count = side * side;

float* filled(float value) {
  float* values = nullptr;
  const std::vector<float> host(count, value);
  cudaMalloc(&values, count * sizeof(float));
  cudaMemcpy(values, host.data(), count * sizeof(float), cudaMemcpyDefault);
  return values;
}

void show(const char* name, const float* values) {
  float first = 0;
  cudaMemcpy(&first, values, sizeof first, cudaMemcpyDefault);
  std::printf("%s %g\n", name, first);
}

void cublas() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float one = 1, zero = 0;
  float *factor = filled(2), *product = filled(0);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, factor, side, factor, side,
              &zero, product, side);
  show("cublas", product);
  cublasDestroy(handle);
}

void cufft() {
  cufftHandle plan;
  cufftPlan1d(&plan, 1024, CUFFT_R2C, 1);
  float* spectrum = filled(0);
  cufftExecR2C(plan, filled(1), reinterpret_cast<cufftComplex*>(spectrum));
  show("cufft", spectrum);
  cufftDestroy(plan);
}

void cusparse() {
  cusparseHandle_t handle;
  std::printf("cusparse %d\n", static_cast<int>(cusparseCreate(&handle)));
  cusparseDestroy(handle);
}

void cub_sum() {
  float *values = filled(1), *sum = filled(0);
  std::size_t bytes = count * sizeof(float);
  cub::DeviceReduce::Sum(filled(0), bytes, values, sum, count);
  show("cub", sum);
}

void graph() {
  cudaStream_t stream = make_stream();
  float* values = filled(1);
  cudaGraph_t captured;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  scale<<<1, 32, 0, stream>>>(values, 32, 2);
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiateWithFlags(&ready, captured, 0);
  for (int i = 0; i < 10; ++i) cudaGraphLaunch(ready, stream);
  cudaStreamSynchronize(stream);
  show("graph", values);
}

long measured_us(std::uint64_t length) {
  const auto found = kerntime::measure([=](cudaStream_t s) { spin<<<1, 1, 0, s>>>(length); });
  return std::lround(found->time.median.count() / 1e4) * 10;
}

void measure() { std::printf("measured %ld\n", measured_us(100 * us)); }

void threads() {
  long first = 0, second = 0;
  std::thread one([&] { first = measured_us(200 * us); });
  std::thread other([&] { second = measured_us(40 * us); });
  one.join();
  other.join();
  std::printf("threads %ld %ld\n", first, second);
}

void launch_cost() {
  std::vector<double> runs(15);
  for (double& seconds : runs) {
    const double began = monotonic_seconds();
    for (int i = 0; i < 2000; ++i) empty<<<1, 1>>>();
    cudaDeviceSynchronize();
    seconds = monotonic_seconds() - began;
  }
  std::sort(runs.begin(), runs.end());
  std::printf("launch_us %.3f\n", runs[7] / 2000 * 1e6);
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> steps{CASE(cublas),  CASE(cufft),      CASE(cusparse),
                                                CASE(cub_sum), CASE(graph),      CASE(measure),
                                                CASE(threads), CASE(launch_cost)};
  for (int i = 1; i < argc; ++i) steps.at(argv[i])();
  return cudaGetLastError();
}
