// Built for the oldest processors, so that it can be asked which other module to load.
#include <pybind11/pybind11.h>

#include <string>

#if defined(_M_X64)
#include <intrin.h>
#endif

namespace {

bool can_run(const std::string& module) {
#if defined(_M_X64)
  int basic[4];
  int extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto has = [](auto bits, unsigned wanted) { return (bits & wanted) == wanted; };
  const auto saved_registers = has(basic[2], 1U << 27) ? _xgetbv(0) : 0;
  const bool avx2 =
      has(saved_registers, 0x6) && has(basic[2], 1U << 12) && has(extended[1], 1U << 5);
  const bool avx512 = avx2 && has(saved_registers, 0xE6) && has(extended[1], 0xD0030000);
#elif defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512cd");
#else
  const bool avx2 = false;
  const bool avx512 = false;
#endif
  return module == "baseline" || (module == "avx2" && avx2) || (module == "avx512" && avx512);
}

}  // namespace

PYBIND11_MODULE(MODULE_NAME, module) {
  module.attr("built") = BUILT_MODULES;
  module.def("can_run", &can_run);
}
