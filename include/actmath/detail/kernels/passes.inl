// An activation at x. Both fields are always written out; the compiler drops the one that a pass does not read.
template <class V>
struct Point {
  V y, slope;
};

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Forward<Formula>& pass, const V& x) {
  return {{evaluate(pass.formula, x).y}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Backward<Formula>& pass, const V& x, const V& dy) {
  return {{dy * evaluate(pass.formula, x).slope}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const BackwardFromOutput<Formula>& pass, const V& y, const V& dy) {
  return {{dy * slope_from_output(pass.formula, y)}};
}
