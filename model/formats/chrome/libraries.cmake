find_package(simdjson REQUIRED)
# Its flags are for the one file that includes it.
target_link_libraries(model PRIVATE $<LINK_ONLY:simdjson::simdjson>)
set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/entry_reader.cpp PROPERTY COMPILE_DEFINITIONS
    $<TARGET_PROPERTY:simdjson::simdjson,INTERFACE_COMPILE_DEFINITIONS>)
