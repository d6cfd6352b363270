// Types of output, and how close their values must be.
#include "measure/checks/tolerance.hpp"

#include <complex>
#include <numeric>

#include "support/workspace.hpp"

// CUDA's types are known by name alone, so this stands in for one where there is no toolkit.
struct __half {
  std::uint16_t bits;
};
struct particle {
  float x;
  int id;
};

namespace kerntime::testing {
namespace {

template <class T>
element_type type_of() {
  return element_type_of(detail::buffer_of(static_cast<T*>(nullptr), 0));
}

element_type type_named(const std::string& name, std::size_t bytes) {
  return element_type_of({nullptr, 0, bytes, 'b', ("f() [T = " + name + "]").c_str()});
}

template <class T>
array_copy array_of(const std::vector<T>& values) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  return {type_of<T>(), {bytes, bytes + values.size() * sizeof(T)}};
}

array_copy coded(const element_type& type, const std::vector<double>& values) {
  array_copy array{type, std::vector<unsigned char>(values.size() * type.number_bytes)};
  encode(type, values, array.bytes.data());
  return array;
}

std::string words_for(const array_copy& got, const array_copy& wanted, const closeness& rule = {}) {
  const std::string why = why_incomparable(got, wanted, rule, "b");
  return why.empty() ? compare_arrays(got, wanted, rule, "b").words : why;
}

closeness within(double relative, double absolute = 0) {
  return {detail::tolerance{relative, absolute}, {}};
}

TEST(ElementTypes, AreKnownByName) {
  using enum number_kind;
  EXPECT_EQ(type_of<__half>(), (element_type{half, 2}));
  EXPECT_EQ(type_named("__nv_bfloat162", 4), (element_type{bfloat16, 2, 2}));
  EXPECT_EQ(type_named("__nv_fp8x4_e4m3", 4), (element_type{fp8_e4m3, 1, 4}));
  EXPECT_EQ(type_named("float4", 16), (element_type{floating, 4, 4}));
  EXPECT_EQ(type_named("uint2", 8), (element_type{unsigned_integer, 4, 2}));
  EXPECT_EQ(type_of<std::complex<double>>(), (element_type{floating, 8, 2, true}));
  EXPECT_EQ((type_of<std::array<std::complex<float>, 3>>()), (element_type{floating, 4, 6, true}));
  EXPECT_EQ(type_of<float[3]>(), (element_type{floating, 4, 3}));
  EXPECT_EQ(type_of<long double>().kind, floating);
  EXPECT_EQ(type_of<particle>(), (element_type{opaque, 8}));
}

TEST(ElementTypes, ShortFloatsHaveTheirFormatsValues) {
  using enum number_kind;
  const auto value = [](number_kind kind, std::uint16_t code) {
    double decoded = 0;
    decode({kind, kind >= fp8_e4m3 ? 1U : 2U}, reinterpret_cast<unsigned char*>(&code),
           {&decoded, 1});
    return decoded;
  };
  EXPECT_EQ(value(half, 0x7bff), 65504);
  EXPECT_EQ(value(half, 0x8001), -std::ldexp(1, -24));
  EXPECT_EQ(value(half, 0x7c00), INFINITY);
  EXPECT_EQ(value(bfloat16, 0x4049), 3.140625);
  EXPECT_EQ(value(fp8_e4m3, 0x7e), 448);
  EXPECT_EQ(value(fp8_e5m2, 0x7b), 57344);
  for (const number_kind kind : {half, bfloat16, fp8_e4m3, fp8_e5m2}) {
    const element_type type{kind, kind >= fp8_e4m3 ? 1U : 2U};
    EXPECT_TRUE(std::isnan(value(kind, 0xffff)));
    for (std::size_t code = 0; code < 1U << 8 * type.number_bytes;
         code += type.number_bytes * 2 - 1) {
      const double decoded = value(kind, static_cast<std::uint16_t>(code));
      std::uint16_t again = 0;
      if (!std::isfinite(decoded)) continue;
      encode(type, {&decoded, 1}, reinterpret_cast<unsigned char*>(&again));
      ASSERT_EQ(again, code);
    }
  }
}

TEST(Tolerance, TheNarrowerTypeSetsTheDefault) {
  const array_copy exact = array_of<double>({1.0003, -7.77, 250.1});
  EXPECT_EQ(words_for(coded(type_of<__half>(), {1.001, -7.77, 250.1}), exact), "");
  EXPECT_EQ(words_for(array_of<float>({1.0003F, -7.77F, 250.1F}), exact), "");
  EXPECT_NE(words_for(array_of<float>({1.002F, -7.77F, 250.1F}), exact), "");
  EXPECT_EQ(words_for(coded(type_of<__half>(), {1, -7.77, 300}), exact),
            "at index 2 is 300, where b gives 250.1. 1 of 3 values is wrong. The largest error is "
            "49.9, or 0.2 times the value, where 0.01 is allowed.");
  EXPECT_EQ(words_for(array_of<int>({1, -7, 250}), exact), "is not of the same type as b's.");
}

TEST(Tolerance, AComplexErrorIsSetAgainstTheModulus) {
  using complex = std::complex<float>;
  const array_copy wanted = array_of<complex>({{1, 1}, {2, 1}, {1e5F, 0}});
  EXPECT_EQ(words_for(array_of<complex>({{1, 1}, {2, 1}, {1e5F, 1}}), wanted), "");
  EXPECT_TRUE(mentions(words_for(array_of<complex>({{1, 1}, {2, 1.5F}, {1e5F, 0}}), wanted),
                       "at index 1, part 1, is 1.5"));
}

TEST(Tolerance, ALooserOneIsNeverStricter) {
  std::vector<float> wanted(100, 10), got = wanted;
  wanted[7] = 1e-5F, got[7] = 2e-5F;
  EXPECT_EQ(words_for(array_of(got), array_of(wanted)), "");
  for (const double relative : {1e-4, 1e-3, 1e-2, 1.0})
    EXPECT_EQ(words_for(array_of(got), array_of(wanted), within(relative)), "") << relative;
  EXPECT_NE(words_for(array_of(got), array_of(wanted), within(0)), "");
  EXPECT_EQ(words_for(array_of(got), array_of(wanted), within(0, 2e-5)), "");
}

TEST(Tolerance, HugeValuesDoNotWidenItForTheRest) {
  for (const std::size_t real : {100U, 4000U, 9990U}) {
    for (const bool varied : {true, false}) {
      if (!varied && real < 1000) continue;  // a few equal values may as well be sums that cancel
      std::vector<float> wanted(10000, -1e9F), got = wanted;
      for (std::size_t i = 0; i < real; ++i)
        wanted[i] = varied ? 1 + static_cast<float>(i) / 100 : 1, got[i] = 0;
      EXPECT_EQ(compare_arrays(array_of(got), array_of(wanted), {}, "b").errors.wrong, real);
    }
  }
}

TEST(Tolerance, NanIsNeverRightAndInfinityMustMatch) {
  const array_copy wanted = array_of<float>({-INFINITY, 1});
  EXPECT_EQ(words_for(wanted, wanted), "");
  EXPECT_NE(words_for(array_of<float>({-3e38F, 1}), wanted, within(1, 1e30)), "");
  EXPECT_TRUE(compare_arrays(array_of<float>({NAN}), array_of<float>({NAN}), {}, "b").has_nan);
}

TEST(Tolerance, IntegersAreExactUnlessOneIsGiven) {
  const array_copy wanted = array_of<std::int64_t>({1, (std::int64_t{1} << 60) + 1});
  EXPECT_TRUE(
      mentions(words_for(array_of<std::int64_t>({1, std::int64_t{1} << 60}), wanted), "index 1"));
  EXPECT_EQ(words_for(array_of<std::int8_t>({4, -9}), array_of<int>({5, -9}), within(0, 1)), "");
  EXPECT_NE(words_for(array_of<std::int8_t>({4, -9}), array_of<int>({5, -9})), "");
}

TEST(Tolerance, KnowsWhenAConstantWouldPass) {
  const auto passes = [](const array_copy& wanted, const closeness& rule = {}) {
    return a_constant_passes(wanted.type, wanted, rule);
  };
  const array_copy narrow = array_of<float>({0.001F, 0.002F, 0.004F});
  EXPECT_FALSE(passes(narrow));
  EXPECT_TRUE(passes(narrow, within(0, 0.01)));
  EXPECT_TRUE(passes(array_of<int>({3, 3})));
  EXPECT_TRUE(passes(array_of<std::complex<float>>({{1, 2}, {1, 2}})));
  EXPECT_FALSE(passes(array_of<int>({3})));
  EXPECT_FALSE(passes(array_of<float>({0})));
  EXPECT_TRUE(passes(array_of<float>({3}), within(0, 5)));
  EXPECT_TRUE(passes(narrow, {{}, [](auto...) {}}));
}

}  // namespace
}  // namespace kerntime::testing
