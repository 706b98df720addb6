# Language level, warnings, and the tools that make builds quick.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# A debug build is for its assertions, so it is made quick to compile. Add -g to CMAKE_CXX_FLAGS for a debugger.
set(CMAKE_CXX_FLAGS_DEBUG "-Og")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Designated initialisers may leave members at their defaults.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees overlapping copies in plain std::string concatenation (its bug 105329).
    add_compile_options(-Wno-restrict)
endif()
# At -Og, GCC takes every comparison of two std::optional for a read of uninitialised memory.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(TRACEFIN_WERROR)
    add_compile_options(-Werror)
endif()
if(TRACEFIN_SANITIZE)
    include(${CMAKE_CURRENT_LIST_DIR}/Sanitizers.cmake)
endif()

find_program(CCACHE ccache)
if(CCACHE)
    # The base directory lets every checkout share one cache.
    # The sloppiness and -fpch-preprocess let it cache files that use a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
    add_compile_options(-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=)
    set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
    add_link_options(-fuse-ld=mold)
endif()
