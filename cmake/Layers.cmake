# Lets TARGET and its users include "FOLDER/...", and nothing else of the source tree.
# A wrong-way include between layers then fails to compile.
function(tracefin_expose target folder)
    set(view ${CMAKE_BINARY_DIR}/layers/${target})
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${view})
endfunction()

# Adds to TARGET the definition of `std::vector<TYPE> LIST()`, which HEADER declares.
# For each NAME among the remaining arguments it holds the result of `TYPE NAME<SUFFIX>()`, with NAME in
# camelCase. So a new format, plugin, cause, command or panel is new files only. LIST may name a namespace.
function(tracefin_registry target header type list suffix)
    set(namespace tracefin)
    if(list MATCHES "^(.+)::(.+)$")
        set(namespace tracefin::${CMAKE_MATCH_1})
        set(list ${CMAKE_MATCH_2})
    endif()
    set(declarations "")
    set(calls "")
    foreach(path IN LISTS ARGN)
        get_filename_component(name ${path} NAME_WE)
        while(name MATCHES "^([^_]*)_(.)(.*)$")
            string(TOUPPER ${CMAKE_MATCH_2} initial)
            set(name "${CMAKE_MATCH_1}${initial}${CMAKE_MATCH_3}")
        endwhile()
        string(APPEND declarations "${type} ${name}${suffix}();\n")
        string(APPEND calls "${name}${suffix}(), ")
    endforeach()
    file(CONFIGURE OUTPUT ${list}.cpp CONTENT [[
#include "@header@"
namespace @namespace@ {
@declarations@std::vector<@type@> @list@() { return {@calls@}; }
}
]] @ONLY)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${list}.cpp)
endfunction()

# Sets OUT to the folders in FOLDER, apart from those that hold what the others share.
function(tracefin_subfolders out folder)
    file(GLOB entries CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*)
    list(FILTER entries EXCLUDE REGEX "(\\.[a-z]+|/common|/shared)$")
    set(${out} ${entries} PARENT_SCOPE)
endfunction()
