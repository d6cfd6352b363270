#include "audit/find/printed_numbers.hpp"
#include "base/safe_text.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "recording/modules.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

TEST(Units, HaveThreeDigits) {
  EXPECT_EQ(duration_text(864ns), "864 ns");
  EXPECT_EQ(duration_text(1280ns), "1.28 µs");
  EXPECT_EQ(duration_text(9996ns), "10.0 µs");
  EXPECT_EQ(duration_text(999'600ns), "1.00 ms");
  EXPECT_EQ(duration_text(2h), "7,200 s");
  EXPECT_EQ(bytes_text(2.5e9), "2.50 GB");
  EXPECT_EQ(percent_text(0.001), "<1%");
  EXPECT_EQ(counted(1'000'000, "copy", "copies"), "1,000,000 copies");
}

TEST(Units, AreParsedOrRefusedWithAnExample) {
  EXPECT_EQ(parse_duration("--delay", "1.5"), 1500ms);
  EXPECT_EQ(parse_duration("--delay", "250 ms"), 250ms);
  EXPECT_EQ(parse_bytes("--spool-limit", "2GB"), 2'000'000'000U);
  for (const char* typed : {"", "soon", "-1s", "1e99", "nan", "5 weeks"}) {
    EXPECT_TRUE(mentions(error_of([&] { parse_duration("--delay", typed); }), "like 250ms"));
  }
}

TEST(TerminalText, ShowsWhatWouldControlTheTerminal) {
  EXPECT_EQ(terminal_text("µs 核"), "µs 核");
  EXPECT_EQ(terminal_text("\x1b[2J\r\xff\xc0\xaf"), "\\x1b[2J\\x0d\\xff\\xc0\\xaf");
  EXPECT_EQ(terminal_text("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(display_width("µs 核"), 5U);
}

TEST(KernelNames, LoseTheirSignatureButNotTheirMeaning) {
  EXPECT_EQ(readable_name("_ZN4demo5saxpyIfEEvPT_i"), "demo::saxpy<float>");
  EXPECT_EQ(readable_name("_ZN12_GLOBAL__N_14fillEPFviE"), "fill");
  EXPECT_EQ(readable_name("triton_poi_fused_0"), "triton_poi_fused_0");
  EXPECT_EQ(readable_name("_Znonsense"), "_Znonsense");
  EXPECT_EQ(abbreviated("at::reduce<128, at::op<float, at::sum<float>>>", 32),
            "at::reduce<128, at::op<…>>");
  EXPECT_EQ(abbreviated("a_very_long_name", 8), "a_very_…");
}

TEST(CallRoles, ComeFromNamesOfAnyVersion) {
  const auto role = [](std::string_view name) { return role_of(plain_call_name(name)); };
  EXPECT_EQ(role("__cudaLaunchKernel_ptsz_v13000"), call_role::launch);
  EXPECT_EQ(role("cuLaunchKernelEx"), call_role::launch);
  EXPECT_EQ(role("cudaLaunchHostFunc_v10000"), call_role::opaque_ordering);
  EXPECT_EQ(role("cuMemcpyDtoHAsync_v2_ptsz"), call_role::async_copy);
  EXPECT_EQ(role("cudaMemcpyToSymbol_ptds_v7000"), call_role::copy);
  EXPECT_EQ(role("cudaFree_v3020"), call_role::release);
  EXPECT_EQ(role("cudaFreeAsync_v11020"), call_role::allocate);
  EXPECT_EQ(role("cuCtxSynchronize_v2"), call_role::device_wait);
  EXPECT_EQ(role("cudaGetLastError_v3020"), call_role::trivial);
  EXPECT_EQ(role(""), call_role::other);
}

TEST(Modules, AreToldApartByWholeNames) {
  EXPECT_TRUE(is_interpreter("/usr/bin/python3.12"));
  EXPECT_FALSE(is_interpreter("/home/user/shallow_water"));
  EXPECT_TRUE(keeps_own_time("/opt/libcublasLt.so.13"));
  EXPECT_FALSE(keeps_own_time("/opt/libcustom.so"));
}

TEST(PrintedNumbers, CarryTheirPrecisionAndUnit) {
  struct expectation {
    const char* line;
    double value, step, unit_ns;
  };
  for (const expectation& expected :
       std::vector<expectation>{{"took 20.0130 ms", 20.013, 1e-4, 1e6},
                                {"t=4.2659e-05s", 4.2659e-5, 1e-9, 1e9},
                                {"Time (us): 12", 12, 1, 1e3},
                                {"kernel_ms=1.5", 1.5, 0.1, 1e6},
                                {"h2d 1,234.5 milliseconds", 1234.5, 0.1, 1e6},
                                {"\x1b[32m7 micro seconds\x1b[0m", 7, 1, 1e3},
                                {"Elapsed: 0 min 2 s 44 ms 301 us", 2'044'301, 1, 1e3},
                                {"real 1m2.50s", 62.5, 0.01, 1e9},
                                {"00:00:01.500000 took 0:01:02.500000", 62.5, 1e-6, 1e9},
                                {"Zeit: 23,02 Millisekunden", 23.02, 0.01, 1e6},
                                {"time 23,020 ms", 23020, 1, 0},
                                {"second run: 3.25", 3.25, 0.01, 0},
                                {"12:30:05 sm90 at 99.5 GB/s, 40%: 2.5 ms/iter", 2.5, 0.1, 1e6}}) {
    SCOPED_TRACE(expected.line);
    const auto numbers = find_numbers(expected.line);
    ASSERT_EQ(numbers.size(), 1U);
    EXPECT_DOUBLE_EQ(numbers[0].value, expected.value);
    EXPECT_DOUBLE_EQ(numbers[0].step, expected.step);
    EXPECT_EQ(numbers[0].unit_ns, expected.unit_ns);
  }
  EXPECT_EQ(find_numbers("naive,512,100.25").size(), 2U);
  EXPECT_TRUE(find_numbers("GB/s: 12.5").empty());
}

TEST(PrintedNumbers, DoNotTakeTheNextFieldsNameForAUnit) {
  for (const char* line : {"Time: 0.25 GFlops: 3.783", "Time: 0.25 GB/s: 300", "t=0.25 GB/s=300"})
    EXPECT_EQ(find_numbers(line).at(0).digits, "0.25") << line;
  const auto fields = find_numbers("Size: 81920 GB/s: 300.5", true);
  EXPECT_EQ(fields.at(0).unit_bytes_per_second, 0);
  EXPECT_EQ(fields.at(1).unit_bytes_per_second, 1e9);
  EXPECT_EQ(find_numbers("64 MB: 1.25 ms").size(), 1U);
}

TEST(PrintedNumbers, TakeTheirOwnWords) {
  const auto numbers =
      find_numbers("launch overhead 37.9 us, kernel 15.0 ms, 3.1 ms (host to device copy)");
  ASSERT_EQ(numbers.size(), 3U);
  EXPECT_TRUE(numbers[0].said.launch && !numbers[0].said.gpu);
  EXPECT_TRUE(numbers[1].said.kernel && !numbers[1].said.launch);
  EXPECT_TRUE(numbers[2].said.copy && !numbers[2].said.host);
  EXPECT_FALSE(read_label("mean per launch").launch);
  EXPECT_TRUE(read_label("warmUpTime").setup);
}

TEST(PrintedNumbers, TakeNothingFromARateBeforeThem) {
  for (const char* line : {"103.6 MB/s kernel=0.0039 us", "12.5 GB/sec kernel: 0.0039 us"}) {
    const printed_number number = find_numbers(line).at(0);
    EXPECT_FALSE(number.said.averaged) << line;
    EXPECT_EQ(std::ranges::count(number.units_nearby, 1e9), 0) << line;
  }
}

TEST(PrintedNumbers, ACountTakesNoUnitFromAnEarlierClause) {
  EXPECT_FALSE(find_numbers("(median ms/call, 20 reps)").at(0).is_labelled());
  for (const char* line :
       {"kernel_ms,20", "time in ms, 20", "time in ms, 20 total", "in ms, kernel 20 on average"})
    EXPECT_EQ(find_numbers(line).at(0).unit_ns, 1e6) << line;
}

TEST(PrintedNumbers, TakeTheWordsBeforeACountOfRepeats) {
  EXPECT_TRUE(find_numbers("Time: 0.0080s (avg of 5 runs)").at(0).said.averaged);
  EXPECT_TRUE(find_numbers("0.5 ms averaged over 100").at(0).said.averaged);
  EXPECT_TRUE(find_numbers("2.5 ms, best of 3: 1.5 ms").at(2).said.least);
  for (const char* line : {"2.5 ms (mean of 3 ms)", "2.5 ms (mean of 2.7)", "2.5 ms mean 3",
                           "2.5 ms for the mean of 1000 numbers"})
    EXPECT_FALSE(find_numbers(line).at(0).said.averaged) << line;
}

TEST(KernelNames, AbbreviationsKeepWhatTellsThemApart) {
  const std::string front = "library::for_each<policy<" + std::string(80, 'p') + ">, detail::";
  EXPECT_EQ(abbreviated({front + "fill<float>>", front + "steps::tabulate<float>>", "plain"}, 40),
            (std::vector<std::string>{"library::for_each<…> [fill]",
                                      "library::for_each<…> [tabulate]", "plain"}));
}

}  // namespace
}  // namespace kerntime::testing
