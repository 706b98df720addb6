cmake_minimum_required(VERSION 3.25)
project(Tracefin VERSION 0.1.0 LANGUAGES C CXX)

option(TRACEFIN_TESTS "Build the tests and benchmarks" OFF)
option(TRACEFIN_WERROR "Treat warnings as errors" OFF)
set(TRACEFIN_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(model)
add_subdirectory(plugins)
add_subdirectory(widgets)
add_subdirectory(app)
include(cmake/PluginApi.cmake)
if(TRACEFIN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
