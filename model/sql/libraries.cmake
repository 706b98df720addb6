find_package(SQLite3 REQUIRED)
target_link_libraries(model PRIVATE SQLite::SQLite3)
