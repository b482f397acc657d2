#pragma once

#include "jointdiag/autoregressive/fit.hpp"
#include "jointdiag/autoregressive/likelihood.hpp"
#include "jointdiag/cpd/decompose.hpp"
#include "jointdiag/matrix/diagonalize.hpp"
#include "jointdiag/separation/moments.hpp"
#include "jointdiag/separation/refinement.hpp"
#include "jointdiag/separation/start.hpp"
#include "jointdiag/tensor/diagonalize.hpp"
#include "jointdiag/two_sided/solve.hpp"
