#include "instantiate/separation.hpp"

namespace jointdiag::separation {
JOINTDIAG_SEPARATION(, double)
JOINTDIAG_SEPARATION(, std::complex<double>)
}  // namespace jointdiag::separation
