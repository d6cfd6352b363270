// The times of the parts go to a file.
#include <ctime>
#include <fstream>
#include <iostream>
#include <vector>

#include "shapes.cuh"

__global__ void update_neurons() { spin_us(150); }
__global__ void find_spikes() { spin_us(20); }
__global__ void propagate_spikes() { spin_us(400); }

double neurons_s, spikes_s, synapses_s;

void run_neurons() {
  const std::clock_t begin = std::clock();  // wrong: unwaited-work
  update_neurons<<<1, 1>>>();
  neurons_s += double(std::clock() - begin) / CLOCKS_PER_SEC;
}
void run_spikes() {
  const std::clock_t begin = std::clock();  // wrong: unwaited-work
  find_spikes<<<1, 1>>>();
  spikes_s += double(std::clock() - begin) / CLOCKS_PER_SEC;
}
void run_synapses() {
  const std::clock_t begin = std::clock();  // wrong: unwaited-work
  propagate_spikes<<<1, 1>>>();
  synapses_s += double(std::clock() - begin) / CLOCKS_PER_SEC;
}

int main() {
  cudaFree(nullptr);
  const std::vector<void (*)()> schedule{run_neurons, run_spikes, run_synapses};
  const std::clock_t begin = std::clock();  // right
  for (int step = 0; step < 200; ++step) {
    for (auto run : schedule) run();
    if (double(std::clock() - begin) / CLOCKS_PER_SEC > 60) break;  // a limit on the run's length
  }
  cudaDeviceSynchronize();
  const double run_s = double(std::clock() - begin) / CLOCKS_PER_SEC;
  std::ofstream("profile.txt") << "neurons\t" << neurons_s << "\nspikes\t" << spikes_s
                               << "\nsynapses\t" << synapses_s;
  std::cout << "Simulated 200 steps in " << run_s << " s\n";
}
