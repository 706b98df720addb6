pkg_check_modules(Elfutils REQUIRED IMPORTED_TARGET libdw libelf)
target_link_libraries(model PRIVATE PkgConfig::Elfutils)
