#include "instantiate/cpd.hpp"

namespace jointdiag {
JOINTDIAG_CPD(, double)
}  // namespace jointdiag
