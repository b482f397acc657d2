#include "bindings/convert.hpp"

PYBIND11_MODULE(MODULE_NAME, module) {
  for (const auto& [name, bind] : jointdiag::bindings::Topic::all()) {
    auto submodule = module.def_submodule(name);
    bind(submodule);
  }
}
