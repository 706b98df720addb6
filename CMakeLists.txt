cmake_minimum_required(VERSION 3.25)
project(Tracefin VERSION 0.1.0 LANGUAGES C CXX)

option(TRACEFIN_TESTS "Build the tests and benchmarks" OFF)
option(TRACEFIN_WERROR "Treat warnings as errors" OFF)
set(TRACEFIN_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)
include(cmake/Batches.cmake)
include(model/api/headers.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# CMake 3.25 does not run moc on a file that joins an existing build, unless these are gone.
file(GLOB stamps ${PROJECT_BINARY_DIR}/*/*_autogen/timestamp)
if(stamps)
    file(REMOVE ${stamps})
endif()

add_subdirectory(model)
add_subdirectory(plugins)
add_subdirectory(widgets)
add_subdirectory(app)
include(cmake/Install.cmake)
include(cmake/PluginApi.cmake)
if(TRACEFIN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
