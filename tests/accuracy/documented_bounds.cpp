// Fails unless the table of the page that its argument names gives each op the bounds that its header states.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "support/axis_ops.hpp"

int main(int argc, char** argv) {
  std::ostringstream page;
  if (argc == 2) page << std::ifstream(argv[1]).rdbuf();
  int missing = 0;
  const auto expect = [&](const std::string& name, test::Bounds bounds, bool has_second) {
    std::ostringstream row;
    row << "| " << name << " | " << bounds.value << ", " << bounds.derivative;
    if (has_second) row << ", " << bounds.second_derivative;
    row << " |";
    if (page.str().find(row.str()) == std::string::npos) ++missing, std::cout << "missing: " << row.str() << "\n";
  };
  for (const auto& op : test::ops_and_functions<float>()) {
    if (op.second != test::Op<float>::Second::kUp) expect(op.name, op.bounds, op.is_activation);
  }
  for (const char* name : {"Softmax", "LogSoftmax"}) expect(name, test::AxisOp<float>::bounds(), false);
  for (const char* name : {"LayerNorm", "RmsNorm"}) expect(name, test::NormOp<float>::bounds(), false);
  expect("LogSumExp", test::LogSumExpOp<float>::bounds(), false);
  expect("CrossEntropy", test::CrossEntropyOp<float>::bounds(), false);
  return missing == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
