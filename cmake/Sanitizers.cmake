# The builds of scripts/check-all and scripts/fuzz.

# UBSan goes on after a report, so that one run of the fuzzer finds many. The tests tell it to halt.
add_compile_options(-fsanitize=${TRACEFIN_SANITIZE} -g1)
# Compiling takes longer than the tests do, so only the code that works through traces is optimised.
add_compile_options(-O0)
add_link_options(-fsanitize=${TRACEFIN_SANITIZE})
# The sanitizers miss an index that is past the end of a view or a vector, but still inside its memory.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    return()
endif()

# Clang warns of what GCC 12's own std::stable_sort calls.
add_compile_options(-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignores.txt -Wno-deprecated-declarations)
if(TRACEFIN_SANITIZE MATCHES address)
    # One build serves both the tests and the fuzzer, which steers by this coverage.
    set(TRACEFIN_FUZZ_FLAGS -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth,indirect-calls)
endif()

function(tracefin_tune_sanitized_targets)
    foreach(target model plugins tracefin_record)
        target_compile_options(${target} PRIVATE -O1 ${TRACEFIN_FUZZ_FLAGS})
    endforeach()
endfunction()
cmake_language(DEFER CALL tracefin_tune_sanitized_targets)
