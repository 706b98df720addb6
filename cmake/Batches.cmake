# Most of a cold build goes into parsing the same headers and instantiating the same templates in every file.
# So the files of a folder are compiled together, in batches that are small enough to keep an edit quick.
# Names in unnamed namespaces must therefore differ within a folder. -DCMAKE_UNITY_BUILD=OFF compiles each file
# alone, which suits clangd.

if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()

# From version 13 on x86, GCC refuses the precompiled header to a file that lacks these parts of -O2.
set(TRACEFIN_COLD_FLAGS -Og)
if(TRACEFIN_SANITIZE)
    set(TRACEFIN_COLD_FLAGS -O0)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13
        AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND TRACEFIN_COLD_FLAGS -munroll-only-small-loops -mvzeroupper)
endif()

# tracefin_batch(TARGET [COLD regex] [TOGETHER regex])
# Files that match COLD do nothing for each event or pixel, and get little optimisation.
# The subfolders of a folder that matches TOGETHER share batches.
# Only the sources of the plugin API, which are batched apart, give their symbols to plugins.
function(tracefin_batch target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "COLD;TOGETHER" "")
    if(NOT CMAKE_UNITY_BUILD)
        return()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP CXX_VISIBILITY_PRESET hidden)
    # GCC takes a source that a batch includes for a header, where unnamed namespaces would be a mistake.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(FILTER sources EXCLUDE REGEX "^${PROJECT_BINARY_DIR}/")
    set(groups "")
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
        cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        cmake_path(GET path PARENT_PATH group)
        if(arg_TOGETHER AND path MATCHES "^(${arg_TOGETHER})/")
            set(group ${CMAKE_MATCH_1})
        endif()
        if(path IN_LIST TRACEFIN_API_SOURCES)
            string(APPEND group /api)
        elseif(arg_COLD AND path MATCHES "${arg_COLD}")
            string(APPEND group /cold)
        endif()
        string(REPLACE / - group ${group})
        list(APPEND groups ${group})
        list(APPEND files_${group} ${source})
    endforeach()

    list(REMOVE_DUPLICATES groups)
    foreach(group IN LISTS groups)
        list(LENGTH files_${group} count)
        math(EXPR batches "(${count} + 9) / 10")
        set(index 0)
        foreach(source IN LISTS files_${group})
            math(EXPR batch "${index} * ${batches} / ${count}")
            math(EXPR index "${index} + 1")
            set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group}-${batch})
            set(unit ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}-${batch}_cxx.cxx)
            # CMake writes the batch later. Version 3.31 looks for it before that, for moc, and then drops the target's sources.
            if(NOT EXISTS ${unit})
                file(WRITE ${unit} "")
            endif()
            if(group MATCHES "-api$")
                set_property(SOURCE ${unit} PROPERTY COMPILE_OPTIONS -fvisibility=default)
            elseif(group MATCHES "-cold$" AND NOT TRACEFIN_SANITIZE) # Clang wants the flags of the precompiled header.
                set_property(SOURCE ${unit} PROPERTY COMPILE_OPTIONS "$<$<CONFIG:Release>:${TRACEFIN_COLD_FLAGS}>")
            endif()
        endforeach()
    endforeach()
endfunction()

# Only the libraries' headers are precompiled, so that an edit of ours never rebuilds everything.
function(tracefin_precompile_headers)
    set(common <algorithm> <any> <array> <atomic> <chrono> <cmath> <deque> <filesystem> <functional> <list> <map>
        <memory> <mutex> <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
        <fmt/core.h> <tl/expected.hpp>)
    set(qt <QApplication> <QBoxLayout> <QDialog> <QHeaderView> <QLabel> <QLineEdit> <QMenu> <QPainter> <QPointer>
        <QTimer> <QTreeWidget> <QtGui/qevent.h>)
    target_precompile_headers(model PRIVATE ${common})
    target_precompile_headers(plugins PRIVATE ${common})
    target_precompile_headers(widgets PRIVATE ${common} ${qt})
    if(TRACEFIN_TESTS)
        target_precompile_headers(core-tests PRIVATE ${common} <QTest>)
        target_precompile_headers(window-tests PRIVATE ${common} ${qt} <QTest>)
    endif()
endfunction()
cmake_language(DEFER CALL tracefin_precompile_headers)
