# The extension module, with a stub per submodule. Import it as `jointdiag._core.native`.
from . import autoregressive as autoregressive
from . import cpd as cpd
from . import matrix as matrix
from . import moments as moments
from . import separation as separation
from . import tensor as tensor
