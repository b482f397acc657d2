#include "instantiate/linalg.hpp"

namespace jointdiag {
JOINTDIAG_DECOMPOSITIONS(, std::complex<double>)
}  // namespace jointdiag
