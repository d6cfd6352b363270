// Prints the depths that NVTX gives in two domains.
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <initializer_list>

int main() {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = sizeof range;
  nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
  for (const int depth :
       {nvtxRangePushA("step"), nvtxDomainRangePushEx(solver, &range),
        nvtxDomainRangePushEx(solver, &range), nvtxRangePop(), nvtxDomainRangePop(solver)})
    std::printf("%d ", depth);
}
