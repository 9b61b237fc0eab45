// Vec and the math cores on their own, on the active back end.
#include <actmath/detail/math/exp.hpp>
#include <actmath/detail/math/log.hpp>
#include <actmath/detail/simd/dispatch.hpp>

#include "support/fixtures.hpp"
#include "support/guarded_page.hpp"

namespace test {

namespace core = actmath::detail;

template <class T>
class Vectors : public testing::Test {
 protected:
  static constexpr std::size_t kCount = 1024;
  using Values = std::vector<T>;

  template <class Backend, class F>
  struct Body {
    static void run(const F* f, const T* a, const T* b, T* y) {
      using V = core::RegistersOf<Backend, T, 2>;
      for (std::size_t i = 0; i < kCount; i += V::kLanes) (*f)(V::load(a + i), V::load(b + i)).store(y + i);
    }
  };

  template <class F>
  Values on_vectors(const F& f) {
    Values y(kCount);
    core::dispatch([&](auto backend) {
      decltype(backend)::template kernel<Body<decltype(backend), F>>(&f, first.data(), second.data(), y.data());
    });
    return y;
  }

  // Volatile, or Clang would vectorise the reference on ARMv7, where NEON takes subnormals for zero.
  Values on_numbers(T (*volatile f)(T, T)) {
    Values y(kCount);
    for (std::size_t i = 0; i < kCount; ++i) y[i] = f(first[i], second[i]);
    return y;
  }

  template <class F>
  double worst_error(const Values& got, const F& exact) {
    double worst = 0;
    for (std::size_t i = 0; i < kCount; ++i)
      worst = std::max(worst, ulp_error(got[i], Truth<Wider<T>>(exact(Wider<T>{first[i]}))));
    return worst;
  }

  Random random{19};
  Values first = random.mixed<T>(kCount, false, 2), second = random.mixed<T>(kCount, false, 2);
};
TYPED_TEST_SUITE(Vectors, WideTypes, );

#define EXPECT_LANES(on_vector, on_number)                                                                 \
  EXPECT_TRUE(                                                                                             \
      same_bits(this->on_vectors([](const auto& a, [[maybe_unused]] const auto& b) { return on_vector; }), \
                this->on_numbers([](TypeParam a, [[maybe_unused]] TypeParam b) -> TypeParam { return on_number; })))

TYPED_TEST(Vectors, EachLaneIsComputedAsANumberWouldBe) {
  EXPECT_LANES(sqrt(abs(a - b)) / (a + b), std::sqrt(std::abs(a - b)) / (a + b));
  EXPECT_LANES(round(a) + 0, std::nearbyint(a) + 0);
  EXPECT_LANES(clamp(a, -1, 2), std::clamp<TypeParam>(a, -1, 2));
  EXPECT_LANES(select((a < b) | (a == 1), minus_abs(a), zero_where(b >= 2, b)), a < b || a == 1 ? -std::abs(a)
                                                                                : b >= 2        ? 0
                                                                                                : b);
  EXPECT_LANES(only_where((a > 0) & !(a <= b), select_by_sign(a, b, flip_sign(a, -a))), !(a <= b) && a > 0 ? -a : 0);
}

template <class Backend, class Stored>
struct Narrowing {
  static void run(const float* x, Stored* y) {
    using V = core::RegistersOf<Backend, float, 1>;
    V::load(x).store_whole(y);
  }
};

// A select passes on a NaN as it is, also one that is signalling, or has no bit of its payload in the upper half.
TYPED_TEST(Vectors, EveryNaNStaysOneIn16Bits) {
  using Stored = std::conditional_t<std::is_same_v<TypeParam, float>, Eigen::bfloat16, Eigen::half>;
  for (const std::uint32_t word : {0x7f800001U, 0xff800001U, 0x7fffffffU, 0xffffffffU, 0x7fc00000U}) {
    const Floats x(16, from_bits<float>(word));
    std::vector<Stored> y(16);
    core::dispatch(
        [&](auto backend) { backend.template kernel<Narrowing<decltype(backend), Stored>>(x.data(), y.data()); });
    EXPECT_TRUE(std::isnan(static_cast<float>(y[0]))) << word;
  }
}

TYPED_TEST(Vectors, AStrictFmaRoundsOnce) {
  if (kMinGw) GTEST_SKIP() << "this C library's fma does not";
  EXPECT_LANES(strict_fma(a, b, -(a * b)), std::fma(a, b, -core::fused(a, b, -TypeParam(0))));
}

TYPED_TEST(Vectors, ScalingRoundsOnce) {
  using T = TypeParam;
  constexpr int kDrop = 24 - std::numeric_limits<T>::min_exponent;
  EXPECT_LANES(core::scaled(a, decltype(a + a)(-kDrop)), std::ldexp(a, -kDrop));
  for (T& value : this->first) value = std::isfinite(value) ? value : 1;
  EXPECT_LANES(core::shrunk(a, bits(decltype(a + a)(0x1p24F))), std::ldexp(a, -24 - core::Format<T>::kBias));
}

TYPED_TEST(Vectors, LogarithmsKeepTheirBounds) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  EXPECT_LE(this->worst_error(this->on_vectors([](const auto& a, const auto& /*b*/) { return core::logarithm(a); }),
                              [](auto a) { return std::log(a); }),
            1);
  for (T& value : this->first) value = to<T>(std::ldexp(std::abs(this->random.within(1)), -this->random.below(3) * 20));
  EXPECT_LE(
      this->worst_error(this->on_vectors([](const auto& a, const auto& /*b*/) { return core::log1p_of_fraction(a); }),
                        [](auto a) { return std::log1p(a); }),
      1.5);
  for (T& value : this->first) value *= -20;
  EXPECT_LE(
      this->worst_error(this->on_vectors([](const auto& a, const auto& /*b*/) { return core::scaled_expm1(1, a); }),
                        [](auto a) { return std::expm1(a); }),
      1.5);
}

TYPED_TEST(Vectors, ARateHasTwiceThePrecision) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  for (const T parameter : {T(1.702), T(-0.3), T(3e-30), T(7e30)}) {
    for (const bool inverse : {false, true}) {
      const auto rate = core::Rate<T>::of(parameter, 1, inverse);
      const Wider<T> k = inverse ? 1 / Wider<T>{parameter} : parameter;
      const Wider<T> got = (Wider<T>{rate.high} + rate.low) * rate.prescale * std::log(Wider<T>(2));
      EXPECT_LE(std::abs(got / k - 1), epsilon_of<T>() / 512);
    }
  }
}

template <class V, class Stored>
struct PartialMoves {
  // Moves `count` elements, and also gives all the lanes that were loaded. The bytes of a mask are only ever loaded.
  static void run(const Stored* from, Index count, [[maybe_unused]] Stored* to, typename V::Lane* lanes) {
    auto part = V::load_part(from, count);
    if constexpr (sizeof(Stored) > 1) part.store_part(to, count);
    part.store(lanes);
  }
};

template <class T, class Stored, int kRegisters>
void expect_partial_moves() {
  core::dispatch([](auto backend) {
    using V = core::RegistersOf<decltype(backend), T, kRegisters>;
    std::vector<Stored> counting;
    for (int i = 1; i <= V::kLanes; ++i) counting.push_back(Stored(static_cast<float>(i)));
    GuardedPage in, out;
    for (Index count = 1; count <= V::kLanes; ++count) {
      for (const bool at_end : {false, true}) {
        const Stored* const from = in.hold(counting, count, at_end).data();
        Stored* const moved = out.hold(std::vector<Stored>(V::kLanes, Stored(0)), count, at_end).data();
        T lanes[V::kLanes];
        backend.template kernel<PartialMoves<V, Stored>>(from, count, moved, +lanes);
        EXPECT_TRUE(sizeof(Stored) == 1 || std::equal(from, from + count, moved)) << count;
        for (Index lane = 0; lane < V::kLanes; ++lane) EXPECT_EQ(lanes[lane], T(std::min(lane + 1, count))) << count;
      }
    }
  });
}

template <class T, class... Stored>
void expect_partial_moves_of_each() {
  (expect_partial_moves<T, Stored, 1>(), ...);
  (expect_partial_moves<T, Stored, 2>(), ...);
}

TYPED_TEST(Vectors, APartTouchesOnlyItsElementsAndRepeatsTheLast) {
  expect_partial_moves_of_each<TypeParam, TypeParam, Eigen::half, Eigen::bfloat16, std::uint8_t>();
}

template <class Backend, class T>
struct Joining {
  using V = core::RegistersOf<Backend, T, 1>;

  // Joins the lanes of each register: all at once, and one by one.
  static void run(const T* registers, T* at_once, T* one_by_one) {
    V::template joined_rows<false>(registers).store(at_once);
    for (int k = 0; k < V::kLanes; ++k) {
      one_by_one[k] = V::load(registers + k * V::kLanes).template joined_lanes<false>().first_lane();
    }
  }
};

TYPED_TEST(Vectors, LanesAreAddedByHalves) {
  using T = TypeParam;
  for (T& value : this->first) value = to<T>(this->random.within(1));
  core::dispatch([&](auto backend) {
    constexpr int kLanes = decltype(backend)::template kLanes<T>;
    std::vector<T> at_once(kLanes), one_by_one(kLanes), want;
    backend.template kernel<Joining<decltype(backend), T>>(this->first.data(), at_once.data(), one_by_one.data());
    for (int k = 0; k < kLanes; ++k) {
      volatile T* const lanes = &this->first[k * kLanes];  // volatile, so that x87 rounds each sum
      for (int half = kLanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) lanes[lane] = lanes[lane] + lanes[lane + half];
      }
      want.push_back(T{lanes[0]});
    }
    EXPECT_TRUE(same_bits(at_once, want));
    EXPECT_TRUE(same_bits(one_by_one, want));
  });
}

}  // namespace test
