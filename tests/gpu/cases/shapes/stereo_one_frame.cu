// The timer spans main, but its label claims a frame's time.
#include <chrono>
#include <iostream>
#include <vector>

#include "shapes.cuh"

__global__ void census() { spin_us(300); }
__global__ void aggregate_paths() { spin_us(2500); }
__global__ void pick_disparity() { spin_us(200); }

class Matcher {
 public:
  explicit Matcher(size_t pixels) : pixels_(pixels) { cudaMalloc(&buffer_, 3 * pixels); }
  ~Matcher() { cudaFree(buffer_); }
  void match(const char* left, const char* right, char* depth) {
    cudaMemcpy(buffer_, left, pixels_, cudaMemcpyHostToDevice);
    cudaMemcpy(buffer_ + pixels_, right, pixels_, cudaMemcpyHostToDevice);
    census<<<1, 1>>>();
    aggregate_paths<<<1, 1>>>();
    pick_disparity<<<1, 1>>>();
    cudaMemcpy(depth, buffer_ + 2 * pixels_, pixels_, cudaMemcpyDeviceToHost);
  }

 private:
  size_t pixels_;
  char* buffer_;
};

int main() {
  const size_t pixels = 450 * 375;
  std::vector<char> left(pixels, 1), right(pixels, 2), depth(pixels);
  const auto t1 = std::chrono::system_clock::now();  // wrong: one-time-cost
  Matcher matcher(pixels);
  matcher.match(left.data(), right.data(), depth.data());
  const auto t2 = std::chrono::system_clock::now();
  const double seconds = std::chrono::duration<double>(t2 - t1).count();
  std::cout << "Matching took " << seconds << " s per frame, " << 1 / seconds << " FPS\n";
}
