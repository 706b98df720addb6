# find_package(Tracefin) gives Tracefin::PluginApi, for a MODULE library to link to.

include(CMakeFindDependencyMacro)
find_dependency(tl-expected)
include(${CMAKE_CURRENT_LIST_DIR}/TracefinTargets.cmake)
