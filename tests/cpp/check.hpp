#pragma once

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>

/// Ends the test with the place and text of a condition that is false.
#define CHECK(...) check_at(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline void check_at(bool holds, const char* text, const char* file, int line) {
  if (!holds) throw std::logic_error(file + (":" + std::to_string(line)) + ": " + text);
}

/// The exit code of a test program.
template <class Tests>
int run_tests(const Tests& tests) noexcept {
  try {
    tests();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
