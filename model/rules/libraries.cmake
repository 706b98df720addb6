find_package(tomlplusplus REQUIRED)
find_package(tsl-robin-map REQUIRED)
target_link_libraries(model PRIVATE tomlplusplus::tomlplusplus tsl::robin_map ${CMAKE_DL_LIBS})

# The shipped rules are compiled in, so that they work wherever the program is.
file(GLOB rules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/rules/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules})
set(texts "")
foreach(rule IN LISTS rules)
    file(READ ${rule} text)
    get_filename_component(name ${rule} NAME)
    string(APPEND texts "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_rules.cpp CONTENT [[
#include "model/rules/rule.h"
std::map<std::string, std::string_view> tracefin::rules::shippedRules() { return {@texts@}; }
]] @ONLY)
target_sources(model PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped_rules.cpp)
