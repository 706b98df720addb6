#pragma once

#include "model/document/document.h"

namespace tracefin {

class PrintedReader;

enum class TextFormat : uint8_t { Text, Csv, JsonLines };

/// Writes events as lines. Thread-safe.
class RowWriter {
public:
    /// Text has the layout of `trace-cmd report -N`, with times in microseconds unless `nanoseconds` is set.
    RowWriter(const Document& document, TextFormat format, bool nanoseconds = true);

    std::string header() const;
    void append(const Event& event, std::string& out) const;

private:
    void appendText(const Event& event, std::string& out) const;
    void appendRecord(const Event& event, std::string& out) const;

    const Document& m_document;
    std::shared_ptr<const PrintedReader> m_printed;
    TextFormat m_format;
    bool m_nanoseconds;
    size_t m_instanceWidth = 0;
};

/// What a text search looks in: "task-pid event: info".
void appendSearchText(const Document& document, const Event& event, std::string& out);

} // namespace tracefin
