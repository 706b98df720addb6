find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
target_include_directories(model SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
