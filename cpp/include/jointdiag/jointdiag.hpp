#pragma once

#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/two_sided/solve.hpp"
#include "jointdiag/cpd/decompose.hpp"
