file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(plugins STATIC ${sources})
tracefin_expose(plugins plugins)
target_link_libraries(plugins PUBLIC model)

tracefin_subfolders(folders .)
tracefin_registry(plugins plugins/plugins.h Plugin builtInPlugins Plugin ${folders})
tracefin_batch(plugins)
