find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
find_package(rapidcheck REQUIRED)
pkg_check_modules(TestLibraries REQUIRED IMPORTED_TARGET libzstd zlib)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test-support STATIC ${sources})
tracefin_expose(test-support tests)
set_property(SOURCE support/testing.cpp PROPERTY COMPILE_DEFINITIONS TRACEFIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test-support PUBLIC model plugins Qt6::Test rapidcheck PkgConfig::TestLibraries)

# One program for many suites, since linking is what a warm build spends its time on.
function(tracefin_test_program name main)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    add_executable(${name} ${main} ${sources})
    # Without the dependency, CMake 3.25 does not run moc on a file that joins an existing build.
    set_target_properties(${name} PROPERTIES AUTOMOC ON AUTOGEN_TARGET_DEPENDS "${sources}")
    target_link_libraries(${name} PRIVATE test-support)
    # Tests gain nothing from the optimiser, and take twice as long to compile with it.
    target_compile_options(${name} PRIVATE -O0)
    add_dependencies(${name} tracefin)
    foreach(source IN LISTS sources)
        if(source MATCHES "([a-z_0-9]+)_test.cpp$")
            add_test(NAME ${CMAKE_MATCH_1} COMMAND ${name} ${CMAKE_MATCH_1})
        endif()
    endforeach()
endfunction()

tracefin_test_program(core-tests core_main.cpp model plugins app)
tracefin_test_program(window-tests window_main.cpp widgets)
target_link_libraries(window-tests PRIVATE window)
add_subdirectory(record)
add_subdirectory(bench)
