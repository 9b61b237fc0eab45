// Only the plain part is called, so any code of the other that the linker swapped in shows: as an illegal
// instruction, or as an abort in place of the exception.
#include <stdexcept>

int plain_part(bool refuse);

int main() {
  if (plain_part(false) < 0) return 1;
  try {
    plain_part(true);
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 1;
}
