// With ACTMATH_TEST_PLUGIN, a plug-in that uses the library. Without, a host that fails unless it can unload that.
#ifdef ACTMATH_TEST_PLUGIN
#include <actmath/actmath.hpp>

extern "C" float process(float x) {
  Eigen::Matrix2f y = Eigen::Matrix2f::Constant(x);
  actmath::Softmax<float>{}.forward(y, y);
  actmath::formula<float>([](auto a, auto b) {
    return actmath::Gelu<float>{}(a)*0 + 8 * sin(b) * 0 + a;
  }).forward(y, 1, y);
  actmath::Pow<float>{}.forward(y, 3, y);
  actmath::MatrixPower<float>{2}.forward(y, y);
  return y(0, 0);
}
#else
#include <dlfcn.h>

int main() {
  void* const plugin = dlopen("./plugin.so", RTLD_NOW);
  if (plugin == nullptr || reinterpret_cast<float (*)(float)>(dlsym(plugin, "process"))(3) != 1.0F / 32) return 1;
  return dlclose(plugin) == 0 && dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD) == nullptr ? 0 : 2;
}
#endif
