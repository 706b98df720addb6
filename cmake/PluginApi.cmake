# What lets a plugin be built outside this tree: the program's symbols, the headers, and a CMake package.

include(CMakePackageConfigHelpers)

# A plugin links to nothing; it finds the model in the program, which must therefore hold all of it.
set_target_properties(tracefin PROPERTIES ENABLE_EXPORTS ON LINK_LIBRARY_OVERRIDE_model WHOLE_ARCHIVE)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/tracefin)
foreach(header IN LISTS TRACEFIN_API_HEADERS TRACEFIN_FROZEN_HEADERS)
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES ${header} DESTINATION ${headers}/${folder} COMPONENT api)
endforeach()
install(FILES ${TRACEFIN_API_DIGEST} DESTINATION ${headers}/model/plugin COMPONENT api)
# These forward from the paths that headers had in version 1.
install(DIRECTORY model/api/v1/ DESTINATION ${headers} COMPONENT api)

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
