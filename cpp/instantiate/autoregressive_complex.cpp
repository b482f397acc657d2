#include "instantiate/autoregressive.hpp"

namespace jointdiag::autoregressive {
JOINTDIAG_AUTOREGRESSIVE(, std::complex<double>)
}  // namespace jointdiag::autoregressive
