cmake_minimum_required(VERSION 3.20)
project(jointdiag VERSION 0.1.0 LANGUAGES CXX)

option(JOINTDIAG_PYTHON "Build the Python extension modules" OFF)
option(JOINTDIAG_TESTS "Build the C++ tests" OFF)

# The suffix finds the copy that pip installs as a build requirement.
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)
include(GNUInstallDirs)

add_library(jointdiag INTERFACE)
add_library(jointdiag::jointdiag ALIAS jointdiag)
target_include_directories(
  jointdiag INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jointdiag INTERFACE Eigen3::Eigen Threads::Threads)
target_compile_features(jointdiag INTERFACE cxx_std_17)

include(cmake/install.cmake)
if(JOINTDIAG_PYTHON OR JOINTDIAG_TESTS)
  include(cmake/solvers.cmake)
endif()
if(JOINTDIAG_PYTHON)
  include(cmake/python.cmake)
endif()
if(JOINTDIAG_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
