#include "instantiate/tensor.hpp"

namespace jointdiag {
JOINTDIAG_TENSOR(, std::complex<double>)
}  // namespace jointdiag
