// One file of a program whose files are built in different ways. PART names its function.
#include <actmath/matrix_power.hpp>
#include <actmath/prelu.hpp>

namespace am = ACTMATH_NAMESPACE;

// Takes the planned path, a sum, a 16-bit conversion and a matrix. With `refuse`, it also makes a bad call.
int PART(bool refuse) {
  std::uint16_t words[40];
  for (auto& word : words) word = 0xc000;  // -2
  auto* const x = reinterpret_cast<Eigen::half*>(words);
  float slope[] = {0.5F, 0, 0, 0.5F};
  float dslope = 0;
  const am::View<Eigen::half> strided(x, {20}, {2});
  am::PRelu<Eigen::half, float>{}.backward(strided, {slope, refuse ? 3 : 1}, strided, strided, {&dslope, 1});
  am::MatrixPower<float>{-2}.forward({slope, {2, 2}}, {slope, {2, 2}});
  return words[38] == 0xbc00 && dslope == 80 && slope[3] == 4 ? 0 : -1;
}
