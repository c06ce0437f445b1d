cmake_minimum_required(VERSION 3.16)
project(step LANGUAGES CXX)

# For a prefix that pkg-config does not search, pass -DCMAKE_PREFIX_PATH=PREFIX.
find_package(PkgConfig REQUIRED)
pkg_check_modules(spill REQUIRED IMPORTED_TARGET spill)

add_executable(step step.cpp)
target_compile_features(step PRIVATE cxx_std_17)
target_link_libraries(step PRIVATE PkgConfig::spill)
