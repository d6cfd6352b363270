// `ranges N` opens and closes N NVTX ranges, ten to each outer one. It needs no GPU.
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
  for (long step = 0; step < count / 10; ++step) {
    nvtxRangePushA("step");
    for (int layer = 0; layer < 9; ++layer) {
      nvtxRangePushA("layer");
      nvtxRangePop();
    }
    nvtxRangePop();
  }
}
