#include "instantiate/cpd.hpp"

namespace jointdiag {
JOINTDIAG_CPD(, std::complex<double>)
}  // namespace jointdiag
