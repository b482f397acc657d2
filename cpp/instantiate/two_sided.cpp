#include "instantiate/two_sided.hpp"

namespace jointdiag {
JOINTDIAG_TWO_SIDED(, double)
JOINTDIAG_TWO_SIDED(, std::complex<double>)
}  // namespace jointdiag
