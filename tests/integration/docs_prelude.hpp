// The names that the code blocks of the manual take for granted. Nothing here is defined, since they are not linked.
#pragma once

#include <actmath/actmath.hpp>
#include <cstdint>
#include <vector>

// The variables are parameters of each block, so that a lambda must capture them as it must in a reader's function.
using Mat = Eigen::MatrixXf&;
using Row = Eigen::RowVectorXf&;
#define VARIABLES                                                                                                    \
  Mat x, Mat y, Mat dy, Mat dx, Mat w, Mat b, Mat p, Mat dp, Mat e, Mat de, Mat slope, Mat dslope, Mat gate, Mat up, \
      Mat labels, Mat c, Mat next_c, Mat dc, Mat h, Mat dh, Mat dw, Mat moment1, Mat moment2, Row bias, Row dbias,   \
      Row gain, Row dgain, Row alpha, Row dalpha, Eigen::VectorXf &loss, Eigen::VectorXf &column,                    \
      Eigen::VectorXi &target, Eigen::RowVectorX<bool>&keep, const actmath::Elu<float>&op, int n, int m, int step,   \
      Mat unit, Mat cosines, Mat sines, int groups, int channels, int pixels, int heads, bool in_halves,             \
      MyPool &my_pool

struct MyHalf {
  std::uint16_t bits;
};

struct MyTensor {
  float* data;
  std::vector<int> shape, strides;
};

struct MyPool {
  void parallel_for(actmath::Index count, actmath::Task task);
};
