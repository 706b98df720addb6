add_subdirectory(record)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
file(GLOB shared CONFIGURE_DEPENDS *.cpp)
add_executable(tracefin ${shared} ${commands})
tracefin_expose(tracefin app)
tracefin_registry(tracefin app/command.h CommandType knownCommands Command ${commands})
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS TRACEFIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(tracefin PRIVATE model plugins CLI11::CLI11 nlohmann_json::nlohmann_json)
