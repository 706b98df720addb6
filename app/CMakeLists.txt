add_subdirectory(record)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)

file(GLOB sources CONFIGURE_DEPENDS window/*)
add_library(window STATIC ${sources} ../resources/resources.qrc)
set_target_properties(window PROPERTIES AUTOMOC ON AUTORCC ON)
tracefin_expose(window app)
target_link_libraries(window PUBLIC widgets)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
file(GLOB shared CONFIGURE_DEPENDS *.cpp)
if(TRACEFIN_SANITIZE)
    list(FILTER shared EXCLUDE REGEX allocation.cpp) # The sanitizers bring their own operator new.
endif()
add_executable(tracefin ${shared} ${commands})

tracefin_registry(tracefin app/command.h CommandType knownCommands Command ${commands})
target_compile_definitions(tracefin PRIVATE TRACEFIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(tracefin PRIVATE window model plugins CLI11::CLI11 nlohmann_json::nlohmann_json)

tracefin_batch(window COLD app/)
tracefin_batch(tracefin TOGETHER app COLD app/)
# Its operator new is hot, and serves Qt and plugins too.
set_property(SOURCE allocation.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
