pkg_check_modules(Babeltrace REQUIRED IMPORTED_TARGET babeltrace2)
target_link_libraries(model PRIVATE PkgConfig::Babeltrace)
