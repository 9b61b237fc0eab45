// LayerNorm and RmsNorm. With c = x - mean(x), or c = x without kCentres, and with g = dy gain,
//   r = 1 / sqrt(mean(c^2) + epsilon),   u = c r,   y = u gain + bias,
//   dx = r (g - mean(g) - u mean(g u)),   dgain = sum of dy u,   dbias = sum of dy.
// Without kCentres there is no bias, and no mean(g).
//
// One sweep finds all the sums, of z = x scale - centre. The scale starts at 1 and the centre at 0. The sweep is
// repeated with a better centre where the mean exceeds the spread, and with a power of two as the scale where the
// squares leave the range. Each row decides that for itself, so its bits do not depend on its group.
#pragma once

#include "../rows/values.hpp"

ACTMATH_BEGIN_DETAIL

// The operands are x, gain, bias and y, or x, gain, dy, dx, dgain and dbias. RmsNorm lacks bias and dbias. W is the
// type of the parameters.
template <class S, class W, bool kCentres, bool kBackward, class T = ComputeOf<S>>
struct NormOp : RowOp<T> {
  static constexpr int kInputs = kCentres || kBackward ? 3 : 2;
  static constexpr int kOperands = kInputs + (!kBackward ? 1 : kCentres ? 3 : 2);
  static constexpr bool kSums = kBackward;
  static constexpr int kSumsPerSweep = (kCentres ? 2 : 1) * (kBackward ? 2 : 1);
  static constexpr int kGroupBytes = kCentres || kBackward ? kSecondLevelCacheBytes : kFirstLevelCacheBytes;
  static constexpr int kMaxRowsAcross = 256 / sizeof(T);
  static constexpr int kBlockRegisters = 4;
  static constexpr bool kPrefetches = true;
  static constexpr OperandSet kVaryingInputs{kBackward ? 0b101U : 0b1U};

  T epsilon;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    Moments<Rows> moments;
    moments.find(rows, epsilon, MakeIndices<kSumsPerSweep>{});

    typename Rows::Values u_per_z, u_at_zero, r, mean_g, mean_gu;  // u = z u_per_z + u_at_zero
    rows.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto mean_z = moments.mean(at, kZ);
      auto variance = at_least(fma(-mean_z, mean_z, moments.mean(at, kSquares)), 0);
      auto scale = select(variance == 0, 1, at(moments.scale));  // a constant row needs none, and must keep its epsilon
      auto radicand = fma(scale * epsilon, scale, variance);
      auto inverse = zero_where(radicand == 0, 1 / sqrt(select(radicand == 0, 1, radicand)));
      at.store(u_per_z, inverse);
      at.store(u_at_zero, -mean_z * inverse);
      at.store(r, inverse * scale);
      at.store(mean_g, moments.mean(at, kG));
      at.store(mean_gu, fma(moments.mean(at, kGZ), inverse, at(mean_g) * at(u_at_zero)));
    });

    rows.each([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto u = kCentres ? fma(moments.z(at), at(u_per_z), at(u_at_zero)) : moments.z(at) * at(u_per_z);
      if constexpr (kBackward) {
        auto dy = at(Dy{});
        auto g = kCentres ? fma(dy, at(Gain{}), -at(mean_g)) : dy * at(Gain{});
        at.store(Dx{}, fma(-u, at(mean_gu), g) * at(r));
        // Where these are sums over the rows, store() adds.
        at.store(DGain{}, dy * u);
        if constexpr (kCentres) at.store(DBias{}, dy);
      } else if constexpr (kCentres) {
        at.store(Y{}, fma(u, at(Gain{}), at(Bias{})));
      } else {
        at.store(Y{}, u * at(Gain{}));
      }
    });
  }

 private:
  using X = Input<S, 0>;
  using Gain = Input<W, 1>;
  using Bias = Input<W, 2>;
  using Dy = Input<S, 2>;
  using Y = Output<S, kInputs>;
  using Dx = Output<S, 3>;
  using DGain = Output<W, 4>;
  using DBias = Output<W, 5>;

  // The places of the sums along a row: of z^2, z, g z and g. One that a pass lacks has -1, and a mean of 0.
  static constexpr int kSquares = 0;
  static constexpr int kZ = kCentres ? 1 : -1;
  static constexpr int kGZ = !kBackward ? -1 : kCentres ? 2 : 1;
  static constexpr int kG = kBackward && kCentres ? 3 : -1;

  // One sweep, one more for a scale, and two that bring the centre to the very value of a constant row.
  static constexpr int kMaxSweeps = kCentres ? 4 : 2;
  static constexpr T kLargeScale = static_cast<T>(Format<T>::kSingle ? 0x1p80 : 0x1p640);
  static constexpr T kTinyVariance = static_cast<T>(Format<T>::kSingle ? 0x1p-64 : 0x1p-512);

  template <class Rows>
  struct Moments {
    typename Rows::Values scale, centre, sums[kSumsPerSweep];
    T one_over_length;
    bool is_adjusted = false;  // whether z may differ from x in any of the rows

    template <int... k>
    ACTMATH_INLINE void find(const Rows& rows, T its_epsilon, Indices<k...> /*unused*/) {
      one_over_length = 1 / larger<T>(static_cast<T>(rows.length()), 1);
      scale = rows.per_row([](const auto& at) ACTMATH_INLINE_LAMBDA { return at.constant(1); });
      centre = rows.per_row([](const auto& at) ACTMATH_INLINE_LAMBDA { return at.constant(0); });
      for (int sweep = 1;; ++sweep) {
        rows.template reduce<Reduce::kSum>([&](const auto& at) ACTMATH_INLINE_LAMBDA { return terms(at); }, sums[k]...);
        if (sweep == kMaxSweeps) return;
        const auto is_settled = [&](const auto& at) ACTMATH_INLINE_LAMBDA { return !adjust(at, sweep, its_epsilon); };
        if (ACTMATH_LIKELY(rows.holds_for_all(is_settled))) return;
        is_adjusted = true;
      }
    }

    // Changes the scale or the centre of the rows that need it, and returns which those are.
    template <class At>
    ACTMATH_INLINE auto adjust(const At& at, int sweep, T its_epsilon) {
      auto squares = mean(at, kSquares);
      auto factor = at.constant(1);
      if (sweep == 1) {
        factor = select(squares + its_epsilon < kTinyVariance, kLargeScale, factor);
        factor = select(squares > Format<T>::kMax, 1 / kLargeScale, factor);
        at.store(scale, factor);
      }
      if constexpr (kCentres) {
        auto mean_z = mean(at, kZ);
        auto moves = (factor == 1) & !(mean_z == 0) & (squares <= 2 * mean_z * mean_z);
        at.store(centre, at(centre) + only_where(moves, mean_z));
        return moves | !(factor == 1);
      } else {
        return !(factor == 1);
      }
    }

    template <class At>
    [[nodiscard]] ACTMATH_INLINE auto terms(const At& at) const {
      Results<typename At::Vec, kSumsPerSweep> all;
      auto its_z = z(at);
      all.of[kSquares] = its_z * its_z;
      if constexpr (kCentres) all.of[kZ] = its_z;
      if constexpr (kBackward) {
        auto g = at(Dy{}) * at(Gain{});
        all.of[kGZ] = g * its_z;
        if constexpr (kCentres) all.of[kG] = g;
      }
      return all;
    }

    template <class At>
    [[nodiscard]] ACTMATH_INLINE auto z(const At& at) const {
      auto x = at(X{});
      if (ACTMATH_LIKELY(!is_adjusted)) return x;
      return kCentres ? fma(x, at(scale), -at(centre)) : x * at(scale);
    }

    template <class At>
    [[nodiscard]] ACTMATH_INLINE auto mean(const At& at, int place) const {
      return place < 0 ? at.constant(0) : at(sums[place]) * one_over_length;
    }
  };
};

ACTMATH_END_DETAIL
