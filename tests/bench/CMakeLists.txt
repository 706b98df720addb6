add_executable(tracefin-bench main.cpp live_bench.cpp serial_share.cpp skewed_traces.cpp window_bench.cpp)
target_link_libraries(tracefin-bench PRIVATE window test-support)

# serial_share.cpp times the calls of this function, without a hook in the product.
set(parallel_for _ZN8tracefin11parallelForEmRKSt8functionIFvmEE)
target_link_options(tracefin-bench PRIVATE -Wl,--wrap=${parallel_for})
set_property(SOURCE serial_share.cpp PROPERTY COMPILE_DEFINITIONS PARALLEL_FOR="${parallel_for}")
