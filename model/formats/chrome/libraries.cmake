find_package(simdjson REQUIRED)
target_link_libraries(model PRIVATE simdjson::simdjson)
