# The plugin API is these headers and nothing else. docs/plugins.md says what each is for.
# A change to any of them changes kPluginLayout, so that plugins have to be built again.

set(TRACEFIN_API_HEADERS
    model/api/entry_point.h
    model/base/arena.h
    model/base/bytes.h
    model/base/cpu_hints.h
    model/base/failure.h
    model/base/ids.h
    model/base/progress.h
    model/base/raw_vector.h
    model/base/text.h
    model/base/time.h
    model/base/value.h
    model/document/document.h
    model/kernel/task_state.h
    model/plugin/notes.h
    model/plugin/plugin.h
    model/plugin/plugin_entry.h
    model/results/counter_series.h
    model/results/counter_table.h
    model/results/finding.h
    model/results/lane.h
    model/results/span_list.h
    model/results/span_stack.h
    model/results/table.h
    model/results/task_columns.h
    model/store/block.h
    model/store/event.h
    model/store/field.h
    model/store/recording.h
    model/store/schema.h
    model/store/threads.h
    model/store/trace.h
    plugins/shared/interrupts.h
    plugins/shared/schedule.h
    plugins/spi/traffic.h)

# Version 1 installed these too. They keep what they declared then, and new plugins should not use them.
set(TRACEFIN_FROZEN_HEADERS
    model/base/byte_search.h
    model/base/file.h
    model/base/huge_pages.h
    model/base/interner.h
    model/base/memory.h
    model/base/parallel.h
    model/base/statistics.h
    model/document/shared_object.h
    model/kernel/event_printer.h
    model/kernel/format_parser.h
    model/kernel/kernel_recording.h
    model/kernel/print_expression.h
    model/kernel/print_parser.h
    model/kernel/printf_address.h
    model/kernel/printf_format.h
    model/kernel/ring_buffer.h
    model/kernel/softirq.h
    model/kernel/symbols.h
    model/kernel/syscall_names.h
    model/plugin/spi_protocol.h)

# The sources that define what those headers declare.
set(TRACEFIN_API_SOURCES ${TRACEFIN_API_HEADERS} ${TRACEFIN_FROZEN_HEADERS})
list(TRANSFORM TRACEFIN_API_SOURCES REPLACE "\\.h$" .cpp)
list(APPEND TRACEFIN_API_SOURCES model/document/document_results.cpp)

set(digests ${PROJECT_VERSION})
foreach(header IN LISTS TRACEFIN_API_HEADERS TRACEFIN_FROZEN_HEADERS)
    file(SHA256 ${PROJECT_SOURCE_DIR}/${header} digest)
    string(APPEND digests ${digest})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endforeach()
string(SHA256 digest ${digests})
string(SUBSTRING ${digest} 0 8 digest)
set(TRACEFIN_API_DIGEST ${PROJECT_BINARY_DIR}/generated/model/plugin/api_digest.h)
file(CONFIGURE OUTPUT ${TRACEFIN_API_DIGEST} CONTENT [[
#pragma once
namespace tracefin {
constexpr unsigned kApiDigest = 0x@digest@;
}
]] @ONLY)
