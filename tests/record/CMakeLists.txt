find_package(Qt6 REQUIRED COMPONENTS Test)

add_executable(record_test record_test.cpp)
target_link_libraries(record_test PRIVATE tracefin_record Qt6::Test)
target_compile_definitions(record_test PRIVATE RELEASED_MESSAGES="${PROJECT_SOURCE_DIR}/tests/data/release-1/recorder.jsonl")
set_target_properties(record_test PROPERTIES AUTOMOC ON)
add_test(NAME record COMMAND record_test)

add_executable(record_output_test output_test.cpp)
target_link_libraries(record_output_test PRIVATE tracefin_record Qt6::Test)
set_target_properties(record_output_test PROPERTIES AUTOMOC ON)
add_test(NAME record_output COMMAND record_output_test)

add_executable(record_hog guest/hog.c)
target_compile_definitions(record_hog PRIVATE _GNU_SOURCE)
set_target_properties(record_hog PROPERTIES
    OUTPUT_NAME hog RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} AUTOMOC OFF)

# The guest is an x86_64 machine, and has none of what a sanitizer needs.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT TRACEFIN_SANITIZE)
    set(names record_guest record_guest_newer record_guest_rt)
    set(kernels usual newer rt)
    foreach(name kernel IN ZIP_LISTS names kernels)
        add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/guest-test ${kernel}
            $<TARGET_FILE:tracefin-record> $<TARGET_FILE:record_hog> ${CMAKE_CURRENT_BINARY_DIR}/${name}
            ${CMAKE_BINARY_DIR}/tracefin)
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 RESOURCE_LOCK guest)
    endforeach()
    list(GET kernels 0 kernel)
    add_test(NAME live_guest COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/live-test ${kernel}
        $<TARGET_FILE:tracefin-record> $<TARGET_FILE:record_hog> ${CMAKE_CURRENT_BINARY_DIR}/live_guest
        ${CMAKE_BINARY_DIR}/tracefin)
    set_tests_properties(live_guest PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 RESOURCE_LOCK guest)
endif()
