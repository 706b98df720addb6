pkg_check_modules(ModelLibraries REQUIRED IMPORTED_TARGET libtraceevent libzstd zlib libarchive re2 libseccomp libxxhash)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(cereal REQUIRED)
find_path(UTFCPP_HEADERS utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(model STATIC ${sources})
tracefin_expose(model model)
target_include_directories(model PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_include_directories(model SYSTEM PRIVATE ${UTFCPP_HEADERS})
target_link_libraries(model
    PUBLIC fmt::fmt tl::expected Threads::Threads
    PRIVATE PkgConfig::ModelLibraries nlohmann_json::nlohmann_json)

tracefin_subfolders(formats formats)
tracefin_registry(model model/formats/format.h Format knownFormats Format ${formats})

# A folder that needs a library of its own says so in its libraries.cmake.
file(GLOB_RECURSE extras CONFIGURE_DEPENDS libraries.cmake)
foreach(extra IN LISTS extras)
    include(${extra})
endforeach()

set(cold "budgets|compare|open|rules/(devices|draft|rule_file|section)|view/(kernelshark|report|saved_view|view_file)|query/answer|sql/pivot")
tracefin_batch(model COLD "^model/(${cold})")
