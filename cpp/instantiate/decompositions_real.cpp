#include "instantiate/linalg.hpp"

namespace jointdiag {
JOINTDIAG_DECOMPOSITIONS(, double)
}  // namespace jointdiag
