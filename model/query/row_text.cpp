#include "model/query/row_text.h"

#include "model/base/text.h"
#include "model/kernel/printed_reader.h"
#include "model/kernel/syscall_words.h"

#include <fmt/compile.h>

namespace tracefin {
namespace {

void appendDecimal(std::string& out, int64_t number)
{
    const fmt::format_int digits(number);
    out.append(digits.data(), digits.size());
}

void appendFields(const EventType& type, const Event& event, const PrintedReader* printed, std::string& out)
{
    using Number = std::pair<std::string, Value>;
    const std::vector<Number> numbers =
        printed && printed->prints(event.type) ? printed->numbers(event, true) : std::vector<Number>();
    const auto append = [&](const std::string& name, const Value& value) {
        out += out.back() == '{' ? "" : ",";
        appendJsonString(out, name);
        out += ':';
        appendJson(out, value);
    };
    out += '{';
    for (const Field& field : type.fields()) {
        if (field.isIn(event) && std::ranges::count(numbers, field.name, &Number::first) == 0)
            append(field.name, field.value(event));
    }
    for (const auto& [name, value] : numbers)
        append(name, value);
    out += '}';
}

} // namespace

RowWriter::RowWriter(const Document& document, TextFormat format, bool nanoseconds)
    : m_document(document),
      m_printed(document.shared<PrintedReader>()),
      m_format(format),
      m_nanoseconds(nanoseconds)
{
    for (const StreamInfo& stream : document.trace().recording().streams)
        m_instanceWidth = std::max(m_instanceWidth, stream.instance.size());
}

std::string RowWriter::header() const
{
    return m_format == TextFormat::Csv ? "ts_ns,cpu,pid,comm,event,fields\n" : "";
}

void RowWriter::append(const Event& event, std::string& out) const
{
    m_format == TextFormat::Text ? appendText(event, out) : appendRecord(event, out);
    out += '\n';
}

void RowWriter::appendText(const Event& event, std::string& out) const
{
    const Recording& recording = m_document.trace().recording();
    const StreamInfo& stream = recording.streams[slot(event.stream)];
    const size_t start = out.size();
    const auto padTo = [&](size_t used, size_t width) { out.append(width - std::min(used, width), ' '); };
    if (m_instanceWidth > 0) {
        padTo(stream.instance.size(), m_instanceWidth);
        out += stream.instance.empty() ? "  " : stream.instance + ": ";
    }
    const std::string_view task = m_document.taskName(event.pid, event.time);
    padTo(task.size(), 16);
    out += task;

    std::array<char, 96> columns;
    char* end = fmt::format_to(columns.data(), FMT_COMPILE("-{:<5} "), raw(event.pid));
    end = stream.cpu ? fmt::format_to(end, FMT_COMPILE("[{:03}] "), raw(*stream.cpu))
                     : fmt::format_to(end, FMT_COMPILE("[---] "));
    const int64_t time = nanos(event.time);
    if (!recording.clockIsNanoseconds && recording.clock != "uptime")
        end = fmt::format_to(end, FMT_COMPILE("{:11}: "), time);
    else if (time < 0)
        end = fmt::format_to(end, "{:>12}: ", formatSeconds(event.time, m_nanoseconds ? 9 : 6));
    else if (m_nanoseconds)
        end = fmt::format_to(end, FMT_COMPILE("{:5}.{:09}: "), time / 1'000'000'000, time % 1'000'000'000);
    else
        end = fmt::format_to(end, FMT_COMPILE("{:5}.{:06}: "), (time + 500) / 1'000'000'000,
                             (time + 500) / 1000 % 1'000'000);
    out.append(columns.data(), static_cast<size_t>(end - columns.data()));

    const std::string& name = recording.schema[event.type].name();
    (out += name) += ": ";
    padTo(name.size(), 20);
    recording.print(event, out);
    maskControls(out, start);
}

void RowWriter::appendRecord(const Event& event, std::string& out) const
{
    const Recording& recording = m_document.trace().recording();
    const StreamInfo& stream = recording.streams[slot(event.stream)];
    const EventType& type = recording.schema[event.type];
    const bool json = m_format == TextFormat::JsonLines;
    const auto appendString = json ? appendJsonString : appendCsvText;

    out += json ? "{\"ts_ns\":" : "";
    appendDecimal(out, nanos(event.time));
    out += json ? ",\"cpu\":" : ",";
    if (stream.cpu)
        appendDecimal(out, raw(*stream.cpu));
    else if (json)
        out += "null";
    out += json ? ",\"pid\":" : ",";
    appendDecimal(out, raw(event.pid));
    out += json ? ",\"comm\":" : ",";
    appendString(out, m_document.taskName(event.pid, event.time));
    out += json ? ",\"event\":" : ",";
    appendString(out, type.name());
    if (!json) {
        std::string fields;
        appendFields(type, event, m_printed.get(), fields);
        return appendCsvText(out += ',', fields);
    }
    if (!stream.instance.empty())
        appendJsonString(out += ",\"instance\":", stream.instance);
    appendFields(type, event, m_printed.get(), out += ",\"fields\":");
    out += '}';
}

void appendSearchText(const Document& document, const Event& event, std::string& out)
{
    (out += document.taskName(event.pid, event.time)) += '-';
    appendDecimal(out, raw(event.pid));
    ((out += ' ') += document.trace().schema()[event.type].name()) += ": ";
    document.trace().recording().print(event, out);
    // The window shows errors and flags by name, so a search must find those too.
    out += syscallInWords(document.trace().recording(), event);
}

} // namespace tracefin
