// Parameters of another type than the data, and a host's own 16-bit type.
#include <actmath/pow.hpp>
#include <actmath/prelu.hpp>

#include "support/fixtures.hpp"

struct HostHalf {
  std::uint16_t bits;
};

template <>
struct actmath::StorageTraits<HostHalf> {
  using type = Eigen::half;
};

namespace test {

// Checks `op` on 16-bit data with float parameters against `reference`, its all-float twin.
template <class Functor, class T = typename Functor::Scalar>
void expect_float_results(const Functor& op, const Op<float>& reference) {
  Random random(11);
  for (const Shape& w_shape : {Shape{70, 1}, Shape{33}, Shape{70, 33}}) {
    const Shape shape{70, 33};
    const auto x = random.mixed<T>(count_of(shape), reference.wants_positive_x, 0);
    const std::vector<float> wide_x(x.begin(), x.end());
    auto w = random.mixed<float>(count_of(w_shape), false, 0);
    w[1] = from_bits<float>(0x7fffffff);  // rounding must not carry this NaN into a number
    std::vector<T> y(x.size()), dx(x.size());
    std::vector<float> want_y(x.size()), want_dx(x.size()), dw(w.size()), want_dw(w.size());
    op.forward({x.data(), shape}, {w.data(), w_shape}, {y.data(), shape});
    op.backward({x.data(), shape}, {w.data(), w_shape}, {x.data(), shape}, {dx.data(), shape}, {dw.data(), w_shape});
    const View<const float> in(wide_x.data(), shape);
    reference.forward(in, {w.data(), w_shape}, {want_y.data(), shape}, {});
    reference.backward(in, {w.data(), w_shape}, in, {want_dx.data(), shape}, {want_dw.data(), w_shape}, {});
    EXPECT_TRUE(same_bits(y, {want_y.begin(), want_y.end()}));
    EXPECT_TRUE(same_bits(dx, {want_dx.begin(), want_dx.end()}));
    dw[1] = want_dw[1] = 0;
    for (std::size_t i = 0; i < dw.size(); ++i) ASSERT_NEAR(dw[i], want_dw[i], 2e-6 * std::abs(want_dw[i]) + 1e-4);
  }
}

TEST(MixedTypes, SlopesAndExponentsMayBeFloatBeside16BitData) {
  expect_float_results(actmath::PRelu<Eigen::bfloat16, float>{}, Ops<float>::prelu());
  expect_float_results(actmath::Pow<Eigen::half, float>{}, Ops<float>::pow_tensor());
}

template <class T, class E>
void expect_integer_powers() {
  using R = long double;
  using Limits = std::numeric_limits<E>;
  std::vector<T> x;
  std::vector<E> e;
  const T epsilon = std::numeric_limits<T>::epsilon();
  const auto reach = static_cast<E>(std::min<R>(40 / R{epsilon}, static_cast<R>(Limits::max()) / 2));
  for (const E exponent : {E(0), E(1), E(2), E(-1), E(-6), E(31), E(16777217), E(reach + 1), E(reach + 18),
                           E(0 - reach - 3), Limits::max(), E(Limits::max() - 1), Limits::min()}) {
    for (const T base : {T(0), -T(0), T(1), T(-1), T(-2), T(0.75), 1 + epsilon, epsilon / 2 - 1, to<T>(-kInf)}) {
      x.push_back(base);
      e.push_back(exponent);
    }
  }
  const actmath::Pow<T, E> op;
  std::vector<T> y(x.size()), dx(x.size());
  op.forward(x, e, y);
  op.backward(x, e, std::vector<T>(x.size(), 1), dx);
  for (std::size_t i = 0; i < x.size(); ++i) {
    auto want = exact_scalar_pow<R>(std::abs(x[i]), static_cast<R>(e[i]));
    if (std::isinf(x[i]) && e[i] < 0) want = {};  // glibc's powl gives inf at the lowest exponent
    if (std::signbit(x[i])) (e[i] % 2 != 0 ? want.y : want.dx).value *= -1;
    EXPECT_LE(ulp_error(y[i], want.y), Ops<T>::pow_tensor().bounds.value) << x[i] << " ^ " << e[i];
    EXPECT_EQ(std::signbit(y[i]), std::signbit(x[i]) && e[i] % 2 != 0) << x[i] << " ^ " << e[i];
    EXPECT_LE(ulp_error(dx[i], want.dx), Ops<T>::pow_tensor().bounds.derivative) << x[i] << " ^ " << e[i];
  }

  const E odd = Limits::max();
  op.forward(std::vector<T>(x.size(), -1), {&odd, {}}, y);
  EXPECT_EQ(y, std::vector<T>(x.size(), -1));
  EXPECT_TRUE(refuses([&] { op.backward(x, e, x, dx, e); }, {"Pow", "integer exponent has no gradient"}));
}

TEST(MixedTypes, AnIntegerExponentKeepsItsValueAndParity) {
  SKIP_WITHOUT_WIDER_TYPE(double);
  expect_integer_powers<float, std::int32_t>();
  expect_integer_powers<float, std::uint64_t>();
  expect_integer_powers<double, std::int64_t>();
  expect_integer_powers<double, std::uint32_t>();
}

TEST(MixedTypes, AHostCanBringItsOwn16BitType) {
  const std::vector<HostHalf> x(20, {0xc400});  // -4
  const std::vector<HostHalf> slope{{0x3400}};  // 0.25
  std::vector<HostHalf> y(20);
  actmath::PRelu<HostHalf>{}.forward(x, slope, y);
  for (const HostHalf value : y) EXPECT_EQ(value.bits, 0xbc00);
}

// A slope beside x = -1 comes out negated and rounded to 16 bits, which shows the conversion on its own.
template <class T>
void expect_rounding_to_nearest_even() {
  std::vector<float> slopes;
  for (std::uint64_t word = 0; word < 0x7fff; ++word) {
    const auto below = static_cast<float>(from_bits<T>(word));
    const float middle = below / 2 + static_cast<float>(from_bits<T>(word + 1)) / 2;
    if (kArmv7 && below < FLT_MIN) continue;
    slopes.insert(slopes.end(), {below, -middle, std::nextafter(middle, 0.0F), std::nextafter(middle, FLT_MAX)});
  }
  slopes.insert(slopes.end(), {65519.996F, 65520, FLT_MAX});
  std::vector<T> y(slopes.size());
  actmath::PRelu<T, float>{}.forward(std::vector<T>(y.size(), T(-1)), slopes, y);
  std::vector<T> want;
  for (const float slope : slopes) want.push_back(T(-slope));
  EXPECT_TRUE(same_bits(y, want));
}

TEST(MixedTypes, StoresRoundAsEigenDoes) {
  expect_rounding_to_nearest_even<Eigen::half>();
  expect_rounding_to_nearest_even<Eigen::bfloat16>();
}

}  // namespace test
