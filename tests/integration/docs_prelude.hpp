// The names that the code blocks of the manual take for granted. Nothing here is defined, since they are not linked.
#pragma once

#include <actmath/actmath.hpp>
#include <cstdint>
#include <vector>

extern Eigen::MatrixXf x, y, dy, dx, w, b, p, dp, e, de, slope, dslope, gate, up, labels, c, next_c, dc, h, dh;
extern Eigen::MatrixXf dw, moment1, moment2;
extern Eigen::RowVectorXf bias, dbias, gain, dgain, alpha, dalpha;
extern Eigen::VectorXf loss, column;
extern Eigen::VectorXi target;
extern Eigen::RowVectorX<bool> keep;
extern const actmath::Elu<float> op;
extern int n, m, step;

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
extern MyPool my_pool;
