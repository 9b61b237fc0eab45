// Compiled once for each ACTMATH_TEST_TYPE.
#include "axis_ops.hpp"

#include <actmath/cross_entropy.hpp>
#include <actmath/log_sum_exp.hpp>
#include <actmath/norm.hpp>
#include <actmath/softmax.hpp>

namespace test {
namespace {

using actmath::Axis;

// Calls `call(functor, masks...)`.
template <class T, class Call>
void with_functor(const AxisOp<T>& op, const Call& call) {
  const auto with_mask = [&](const auto& f) {
    if (op.causal && op.keep) return call(f, *op.causal, *op.keep);
    if (op.causal) return call(f, *op.causal);
    if (op.keep) return call(f, *op.keep);
    call(f);
  };
  op.log ? with_mask(actmath::LogSoftmax<T>{Axis{op.axis}, op.scale})
         : with_mask(actmath::Softmax<T>{Axis{op.axis}, op.scale});
}

// Calls `call(functor, target)`.
template <class T, class Call>
void with_functor(const CrossEntropyOp<T>& op, const actmath::Classes& target, const Call& call) {
  const actmath::CrossEntropy<T> f{op.reduction, Axis{op.axis}, op.smoothing, op.ignore};
  op.weights ? call(f, actmath::weighted(target, *op.weights)) : call(f, target);
}

}  // namespace

template <class T>
void AxisOp<T>::forward(In x, const View<T>& y, Executor executor) const {
  with_functor(*this, [&](const auto& f, const auto&... masks) { f.forward(x, masks..., y, executor); });
}
template <class T>
void AxisOp<T>::backward(In x, In dy, const Grad<T>& dx, Executor executor) const {
  with_functor(*this, [&](const auto& f, const auto&... masks) { f.backward(x, masks..., dy, dx, executor); });
}
template <class T>
void AxisOp<T>::backward_from_output(In y, In dy, const Grad<T>& dx, Executor executor) const {
  with_functor(*this,
               [&](const auto& f, const auto&... masks) { f.backward_from_output(y, masks..., dy, dx, executor); });
}
template <class T>
Bounds AxisOp<T>::bounds() {
  return sizeof(T) == 2 ? Bounds{1, 1} : actmath::Softmax<T>::kBounds;
}

template <class T>
void LogSumExpOp<T>::forward(In x, const View<T>& y, Executor executor) const {
  actmath::LogSumExp<T>{Axis{axis}}.forward(x, y, executor);
}
template <class T>
void LogSumExpOp<T>::backward(In x, In dy, const Grad<T>& dx, Executor executor) const {
  actmath::LogSumExp<T>{Axis{axis}}.backward(x, dy, dx, executor);
}
template <class T>
Bounds LogSumExpOp<T>::bounds() {
  return sizeof(T) == 2 ? Bounds{1, 1} : actmath::LogSumExp<T>::kBounds;
}

template <class T>
void CrossEntropyOp<T>::forward(In x, Target target, Loss loss, Executor executor) const {
  with_functor(*this, target, [&](const auto& f, const auto& t) { f.forward(x, t, loss, executor); });
}
template <class T>
void CrossEntropyOp<T>::backward(In x, Target target, Seed dloss, const Grad<T>& dx, Executor executor) const {
  with_functor(*this, target, [&](const auto& f, const auto& t) { f.backward(x, t, dloss, dx, executor); });
}
template <class T>
void CrossEntropyOp<T>::forward_and_backward(In x, Target target, Seed dloss, Loss loss, const Grad<T>& dx,
                                             Executor executor) const {
  with_functor(*this, target,
               [&](const auto& f, const auto& t) { f.forward_and_backward(x, t, dloss, loss, dx, executor); });
}
// The loss is in the computing type.
template <class T>
Bounds CrossEntropyOp<T>::bounds() {
  constexpr Bounds kBounds = actmath::CrossEntropy<T>::kBounds;
  return {kBounds.value, sizeof(T) == 2 ? 1 : kBounds.derivative};
}

template <class T>
void NormOp<T>::forward(In x, Parameter gain, Parameter bias, const View<T>& y, Executor executor) const {
  if (centres) return actmath::LayerNorm<T, ComputeOf<T>>{Axis{axis}, epsilon}.forward(x, gain, bias, y, executor);
  actmath::RmsNorm<T, ComputeOf<T>>{Axis{axis}, epsilon}.forward(x, gain, y, executor);
}
template <class T>
void NormOp<T>::backward(In x, Parameter gain, In dy, const Grad<T>& dx, ParameterGrad dgain, ParameterGrad dbias,
                         Executor executor) const {
  if (centres)
    return actmath::LayerNorm<T, ComputeOf<T>>{Axis{axis}, epsilon}.backward(x, gain, dy, dx, dgain, dbias, executor);
  actmath::RmsNorm<T, ComputeOf<T>>{Axis{axis}, epsilon}.backward(x, gain, dy, dx, dgain, executor);
}
template <class T>
Bounds NormOp<T>::bounds() {
  return sizeof(T) == 2 ? Bounds{1, 1} : actmath::LayerNorm<T>::kBounds;
}

template struct NormOp<ACTMATH_TEST_TYPE>;
template struct AxisOp<ACTMATH_TEST_TYPE>;
template struct LogSumExpOp<ACTMATH_TEST_TYPE>;
template struct CrossEntropyOp<ACTMATH_TEST_TYPE>;

}  // namespace test
