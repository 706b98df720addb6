find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg)
pkg_check_modules(Png REQUIRED IMPORTED_TARGET libpng)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(widgets STATIC ${sources})
set_target_properties(widgets PROPERTIES AUTOMOC ON)
tracefin_expose(widgets widgets)
target_link_libraries(widgets PUBLIC model Qt6::Widgets PRIVATE Qt6::Svg PkgConfig::Png)
target_compile_definitions(widgets PUBLIC QT_NO_KEYWORDS)

tracefin_subfolders(panels panels)
tracefin_registry(widgets widgets/panel.h PanelType knownPanels Panel ${panels})
tracefin_batch(widgets TOGETHER widgets/panels COLD "^widgets/(bars|calls|docks|panels|session|tables)/")
