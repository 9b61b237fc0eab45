// The bounds of ops with a rate in their exponent, where x87 registers hold more digits than a double.
#include <actmath/softplus.hpp>
#include <actmath/swish.hpp>
#include <cstdio>

#include "../support/exact.hpp"

namespace {

template <class Op, class Definition>
bool keeps_bound(const char* name, double given_beta, const Definition& definition) {
  const volatile double beta = given_beta;  // or the compiler works out the rate, and not the CPU
  long double worst = 0;
  for (int i = -3200; i < 400; ++i) {
    const double x = i * 0.125;  // exact, so that the op and its definition see one number
    const long double want = definition(x, beta).y.value;
    if (want != 0) worst = std::max(worst, std::abs(Op{beta}(x)-want) / std::ldexp(1.0L, std::ilogb(want) - 52));
  }
  std::printf("%s(%g): %.1Lf ULP\n", name, beta, worst);
  return worst <= Op::kBounds.value;
}

}  // namespace

int main() {
  const bool swish = keeps_bound<actmath::Swish<double>>("Swish", 1.702, test::exact_swish<long double>);
  return keeps_bound<actmath::Softplus<double>>("Softplus", 1.7, test::exact_softplus<long double>) && swish ? 0 : 1;
}
