find_library(IBERTY iberty REQUIRED)
target_link_libraries(model PRIVATE ${IBERTY})
