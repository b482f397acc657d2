#include "instantiate/tensor.hpp"

namespace jointdiag {
JOINTDIAG_TENSOR(, double)
}  // namespace jointdiag
