// The whole library, without the thread adapters.
#pragma once

#include "elu.hpp"
#include "gated.hpp"
#include "gelu.hpp"
#include "instruction_set.hpp"
#include "matrix_power.hpp"
#include "pow.hpp"
#include "prelu.hpp"
#include "relu.hpp"
#include "sigmoid.hpp"
#include "swish.hpp"
#include "tanh.hpp"
