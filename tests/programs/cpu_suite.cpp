// A suite that needs no GPU, for the tests of the command line.
#include <csignal>
#include <kerntime/bench.hpp>
#include <numeric>
#include <stdexcept>
#include <string>

namespace {

using kerntime::bench;
using kerntime::cpu;

void sum(bench& b, std::size_t n) {
  const std::vector<double> values(n, 0.5);
  std::vector<double> once(1), repeated(1);
  const auto add_up = [&] {
    kerntime::keep(values.data());
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  b.bytes(n * sizeof(double)).items(n);
  b.compare(
      cpu("four times", [&] { repeated[0] = (add_up() + add_up() + add_up() + add_up()) / 4; })
          .output(repeated),
      cpu("once", [&] { once[0] = add_up(); }).output(once));
}

void wrong(bench& b) {
  std::vector<int> out(8);
  b.compare(cpu("right", [&] { std::iota(out.begin(), out.end(), 0); }).output(out),
            cpu("short", [&] { std::iota(out.begin(), out.end() - 1, 0); }).output(out));
}

}  // namespace

int main(int argc, char** argv) {
  kerntime::suite suite;
  suite.add("sum", sum, kerntime::doubling("n", 4096, 8192));
  suite.add(
      "axes",
      [](bench& b, auto type, const std::string& word, int number) {
        b.skip(std::to_string(sizeof(typename decltype(type)::type)) + " " + word + " " +
               std::to_string(number));
      },
      kerntime::types<char, double>("T"), kerntime::values("word", {"a", "=1+1|<b>"}),
      kerntime::values("k", {-1}));
  suite.add("wrong", wrong);
  suite.add("throws", [](bench&) { throw std::runtime_error("no luck"); });
  suite.add("stops", [](bench& b) {
    b.measure(cpu("interrupts", [] {
      static const int once = std::raise(SIGINT);
      return once;
    }));
  });
  suite.add("crashes", [](bench&) { std::raise(SIGKILL); });
  return suite.run(argc, argv);
}
