# One extension module per instruction set, and a small one that says which of them can run.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

function(add_extension name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_compile_definitions(${name} PRIVATE MODULE_NAME=${name})
  # Bindings only convert, so they get the quicker compilation.
  target_compile_options(${name} PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O1>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS ${name} DESTINATION jointdiag COMPONENT python)
endfunction()

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
foreach(module IN LISTS JOINTDIAG_MODULES)
  add_extension(_core_${module} ${binding_sources})
  target_link_libraries(_core_${module} PRIVATE solvers_${module})
endforeach()

add_extension(_cpu cpp/bindings/cpu/module.cpp)
list(JOIN JOINTDIAG_MODULES " " built_modules)
target_compile_definitions(_cpu PRIVATE BUILT_MODULES="${built_modules}")
target_compile_features(_cpu PRIVATE cxx_std_17)
