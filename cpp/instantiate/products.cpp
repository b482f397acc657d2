#include "instantiate/linalg.hpp"

namespace jointdiag {
JOINTDIAG_PRODUCTS(, float)
JOINTDIAG_PRODUCTS(, double)
JOINTDIAG_PRODUCTS(, std::complex<float>)
JOINTDIAG_PRODUCTS(, std::complex<double>)
}  // namespace jointdiag
