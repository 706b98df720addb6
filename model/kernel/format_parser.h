#pragma once

#include "model/kernel/ring_buffer.h"
#include "model/store/field.h"

#include <memory>

struct tep_event;
struct tep_handle;

namespace tracefin {

/// libtraceevent's parse of one event's `format` file. The library has process-wide state, so every call of
/// it is in here, behind one lock. Each parse has a handle of its own, so a failure spoils nothing else.
/// The library never sees a payload: its printing follows offsets and divides by numbers without a check.
class ParsedFormat {
public:
    /// The fields alone, which cannot be lost to a print format that does not parse.
    static std::vector<Field> fieldsOf(std::string_view format, const PageLayout& layout);
    /// With the print format; null if that cannot be parsed safely.
    static std::unique_ptr<ParsedFormat>
    withPrintFormat(std::string_view format, const std::vector<Field>& fields, const PageLayout& layout);

    ParsedFormat(const std::string& format, const PageLayout& layout);
    ParsedFormat(const ParsedFormat&) = delete;
    ParsedFormat& operator=(const ParsedFormat&) = delete;
    ~ParsedFormat();

    const tep_event& event() const { return *m_event; }

private:
    tep_handle* m_handle = nullptr;
    tep_event* m_event = nullptr;
};

} // namespace tracefin
