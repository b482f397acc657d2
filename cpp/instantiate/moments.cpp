#include "instantiate/moments.hpp"

namespace jointdiag::separation {
JOINTDIAG_ALL_MOMENTS()
}  // namespace jointdiag::separation
