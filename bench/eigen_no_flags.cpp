// The one exported function of a second build of the Eigen peer, which has the flags that actmath has.
#include "workload.hpp"

namespace bench {

// These lines are left out, since actmath's side of them is built for this machine's CPU.
Call inline_use(const Workload& /*job*/, bool /*by_actmath*/) { return {}; }

[[gnu::visibility("default")]] Call with_eigen_no_flags(const Workload& job) {
  return job.is_step() ? step_with_eigen(job) : with_eigen(job);
}

}  // namespace bench
