#pragma once

#include "jointdiag/linalg/decompositions.hpp"
