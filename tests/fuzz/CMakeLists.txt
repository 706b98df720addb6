# Every build compiles the targets, since core-tests replays the inputs that once broke them.
add_library(fuzz-targets STATIC board_stream.cpp targets.cpp tour.cpp)
tracefin_expose(fuzz-targets tests)
set_property(SOURCE targets.cpp PROPERTY COMPILE_DEFINITIONS TRACEFIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz-targets PUBLIC model plugins PRIVATE tracefin_record)
target_compile_options(fuzz-targets PRIVATE ${TRACEFIN_COLD_FLAGS})

if(TRACEFIN_FUZZ_FLAGS)
    add_executable(fuzzer fuzzer.cpp)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzzer OBJECT fuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE fuzz-targets)
