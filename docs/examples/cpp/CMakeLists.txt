cmake_minimum_required(VERSION 3.20)
project(jointdiag_example LANGUAGES CXX)

find_package(jointdiag CONFIG REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE jointdiag::jointdiag)
