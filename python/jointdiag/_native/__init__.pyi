# The extension module, with a stub per submodule. Import it as `jointdiag._core.native`.
