#include "instantiate/matrix.hpp"

namespace jointdiag {
JOINTDIAG_MATRIX(, double)
}  // namespace jointdiag
