# The solvers, compiled once per instruction set for the Python modules and the C++ tests.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(all_modules baseline avx2 avx512)
else()
  set(all_modules baseline)
endif()
set(JOINTDIAG_MODULES "${all_modules}" CACHE STRING "Instruction sets to build, narrowest first")

if(MSVC)
  set(flags_common /bigobj)
  set(flags_avx2 /arch:AVX2)
  set(flags_avx512 /arch:AVX512)
else()
  set(flags_common -Wall -Wextra -fno-math-errno)
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 -march=x86-64-v4)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Solvers scale their input, so complex products need no rescue from overflow.
  list(APPEND flags_common -fcx-fortran-rules -Wno-maybe-uninitialized)
  # GCC 12 reports its own AVX-512 intrinsics as uninitialized.
  list(APPEND flags_avx512 -Wno-uninitialized)
endif()

file(GLOB solver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/instantiate/*.cpp)
foreach(module IN LISTS JOINTDIAG_MODULES)
  add_library(solvers_${module} STATIC ${solver_sources})
  target_link_libraries(solvers_${module} PUBLIC jointdiag::jointdiag)
  target_include_directories(solvers_${module} PUBLIC ${PROJECT_SOURCE_DIR}/cpp)
  target_compile_definitions(solvers_${module} PUBLIC EIGEN_DONT_PARALLELIZE)
  target_compile_options(solvers_${module} PUBLIC ${flags_common} ${flags_${module}})
  # Hidden symbols keep the modules' copies of one inline function apart.
  set_target_properties(solvers_${module} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Two units per module share most of their Eigen instantiations, in under 3 GB each.
  set_target_properties(solvers_${module} PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
endforeach()
