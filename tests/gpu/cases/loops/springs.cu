// A short chain of springs, with 20 small substeps in each step.
#include "loops.cuh"

constexpr int masses = 4096;

__global__ void pull(const float* place, float* speed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  speed[i] += 0.01f * (place[(i + 1) % masses] - place[i]);
}

__global__ void move(float* place, const float* speed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  place[i] += 0.01f * speed[i];
}

void advance(float* place, float* speed, cudaStream_t stream) {
  for (int substep = 0; substep < 20; ++substep) {
    pull<<<masses / 256, 256, 0, stream>>>(place, speed);  // blame: launches
    move<<<masses / 256, 256, 0, stream>>>(place, speed);  // blame: launches
  }
}

int main(int argc, char** argv) {
  float *place = zeros<float>(masses), *speed = zeros<float>(masses);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraphExec_t ready = nullptr;
  if (is_fixed(argc, argv)) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    advance(place, speed, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
  }
  for (timed_steps step(600); step.next();) {
    if (ready != nullptr) cudaGraphLaunch(ready, stream);
    if (ready == nullptr) advance(place, speed, stream);  // blame: launches
    cudaStreamSynchronize(stream);
  }
}
