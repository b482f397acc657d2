#include "instantiate/matrix.hpp"

namespace jointdiag {
JOINTDIAG_MATRIX(, std::complex<double>)
}  // namespace jointdiag
