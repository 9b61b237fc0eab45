// The back ends that this machine can run.
#pragma once

#include <actmath/detail/simd/target.hpp>
#include <vector>

namespace test {

using actmath::detail::active_target;
using actmath::detail::Target;

// The best first.
inline std::vector<Target> runnable_targets() {
  std::vector<Target> targets;
  for (const Target target : {Target::kAvx512, Target::kAvx2, Target::kNeon, Target::kPortable}) {
    if (can_run(target)) targets.push_back(target);
  }
  return targets;
}

}  // namespace test
