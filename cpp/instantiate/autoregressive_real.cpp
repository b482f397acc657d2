#include "instantiate/autoregressive.hpp"

namespace jointdiag::autoregressive {
JOINTDIAG_AUTOREGRESSIVE(, double)
}  // namespace jointdiag::autoregressive
