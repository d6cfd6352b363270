#include <helper_timer.h>

#include <iostream>
#include <kerntime/bench.hpp>
#include <kerntime/timers.hpp>

int main(int argc, char** argv) {
  StopWatchInterface* old_style = nullptr;
  if (!sdkCreateTimer(&old_style) || !sdkDeleteTimer(&old_style)) return 1;
  kerntime::timers timers;
  {
    const auto scope = timers.host("measuring");
    std::cout << kerntime::measure(kerntime::cpu("halving", [argc] { return argc / 2.0; }));
  }
  std::cout << timers.finish() << argv[0] << '\n';
}
