# The recorder uses nothing else of Tracefin, so that it also builds alone: cmake -S app/record
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    file(STRINGS ../../CMakeLists.txt declaration REGEX "^project\\(")
    string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${declaration}")
    project(TracefinRecord VERSION ${version} LANGUAGES C CXX)
    include(../../cmake/Toolchain.cmake)
endif()

option(TRACEFIN_RECORD_STATIC "Link tracefin-record as one small static program" OFF)
if(TRACEFIN_RECORD_STATIC)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
    add_compile_options(-ffunction-sections -fdata-sections)
    add_link_options(-static -s -Wl,--gc-sections)
endif()

find_package(Threads REQUIRED)
find_path(RECORD_TRACEFS_HEADERS tracefs.h PATH_SUFFIXES tracefs libtracefs REQUIRED)
find_path(RECORD_TRACEEVENT_HEADERS event-parse.h PATH_SUFFIXES traceevent REQUIRED)
find_library(RECORD_TRACEFS tracefs REQUIRED)
find_library(RECORD_TRACEEVENT traceevent REQUIRED)
find_library(RECORD_ZSTD zstd REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tracefin_record STATIC ${sources})
# The headers take longer to compile than the code, so many files share that cost.
set_target_properties(tracefin_record PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_include_directories(tracefin_record PUBLIC .)
target_include_directories(tracefin_record SYSTEM PRIVATE ${RECORD_TRACEFS_HEADERS} ${RECORD_TRACEEVENT_HEADERS})
target_compile_definitions(tracefin_record
    PUBLIC _FILE_OFFSET_BITS=64
    PRIVATE _GNU_SOURCE TRACEFIN_RECORD_VERSION="${PROJECT_VERSION}")
# GCC notes on 32-bit ARM that the passing of some arguments changed in its version 7.
target_compile_options(tracefin_record PUBLIC -Wno-psabi)
target_link_libraries(tracefin_record
    PUBLIC ${RECORD_TRACEFS} ${RECORD_TRACEEVENT} ${RECORD_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})
if(TRACEFIN_RECORD_STATIC)
    # Debian has no static {fmt}.
    target_compile_definitions(tracefin_record PUBLIC FMT_HEADER_ONLY)
else()
    find_package(fmt REQUIRED)
    target_link_libraries(tracefin_record PUBLIC fmt::fmt)
endif()

# A static recorder travels as one file, so the notices of its libraries are in it. packaging/notices writes them.
if(TRACEFIN_RECORD_NOTICES)
    file(READ ${TRACEFIN_RECORD_NOTICES} notices)
    file(CONFIGURE OUTPUT notices.inc CONTENT "R\"notices(@notices@)notices\"\n" @ONLY)
    target_compile_definitions(tracefin_record PRIVATE TRACEFIN_RECORD_NOTICES="${CMAKE_CURRENT_BINARY_DIR}/notices.inc")
endif()

add_executable(tracefin-record main.cpp)
target_link_libraries(tracefin-record PRIVATE tracefin_record)
set_target_properties(tracefin_record tracefin-record PROPERTIES AUTOMOC OFF)
