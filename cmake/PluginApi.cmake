# What lets a plugin be built outside this tree: the program's symbols, the headers, and a CMake package.

include(CMakePackageConfigHelpers)

# A plugin links to nothing; it finds the model in the program, which must therefore hold all of it.
set_target_properties(tracefin PROPERTIES ENABLE_EXPORTS ON LINK_LIBRARY_OVERRIDE_model WHOLE_ARCHIVE)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/tracefin)
install(DIRECTORY model/base model/kernel model/plugin model/store model/tracks
    DESTINATION ${headers}/model COMPONENT api FILES_MATCHING PATTERN *.h)
# What the built-in plugins share with those that need them.
foreach(header sched/schedule.h irq/interrupts.h spi/traffic.h)
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES plugins/${header} DESTINATION ${headers}/plugins/${folder} COMPONENT api)
endforeach()

add_library(PluginApi INTERFACE)
target_include_directories(PluginApi INTERFACE $<INSTALL_INTERFACE:${headers}>)
target_compile_features(PluginApi INTERFACE cxx_std_20)
target_link_libraries(PluginApi INTERFACE tl::expected)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tracefin)
install(TARGETS PluginApi EXPORT TracefinTargets)
install(EXPORT TracefinTargets NAMESPACE Tracefin:: DESTINATION ${package} COMPONENT api)
write_basic_package_version_file(TracefinConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/TracefinConfig.cmake ${PROJECT_BINARY_DIR}/TracefinConfigVersion.cmake
    DESTINATION ${package} COMPONENT api)
