#include "instantiate/matrix.hpp"

namespace jointdiag {
JOINTDIAG_SWEEPS(, double)
JOINTDIAG_SWEEPS(, std::complex<double>)
}  // namespace jointdiag
