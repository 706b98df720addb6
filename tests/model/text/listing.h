#pragma once

// A trace as a plain list, for tests to compare.

#include "model/formats/common/unpack.h"
#include "model/formats/text/text.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

namespace tracefin::testing {

struct Listed {
    int64_t time;
    /// -1 without one.
    int cpu;
    int pid;
    std::string task;
    std::string flags;
    std::string name;
    std::string info;
    Cells fields;

    /// "name a=1 b=2", with the fields by name.
    std::string summary() const
    {
        std::string text = name;
        for (const auto& [field, value] : fields)
            text += ' ' + field + '=' + toText(value);
        return text;
    }
    bool operator==(const Listed&) const = default;
};

inline std::vector<Listed> listOf(const std::shared_ptr<const Document>& document)
{
    std::vector<Listed> list;
    const Trace& trace = document->trace();
    const EventList events = eventsOf(document);
    events.forEach(Row{0}, events.size(), [&](const EventRef&, const Event& event) {
        const EventType& type = trace.schema()[event.type];
        Listed& listed = list.emplace_back(
            Listed{nanos(event.time), raw(trace.cpuOf(event.stream).value_or(Cpu{-1})), raw(event.pid),
                   std::string(document->taskName(event.pid, event.time)), flagLetters(event), type.name()});
        trace.recording().print(event, listed.info);
        for (const Field& field : type.fields()) {
            if (field.isIn(event))
                listed.fields[field.name] = field.value(event);
        }
    });
    return list;
}

inline Input inputOf(const std::string& content)
{
    const auto file = File::temporary();
    file->append(content);
    return Input::of("test", file);
}

/// Recognised by its content, as any file is.
inline std::shared_ptr<Document> documentOf(const std::string& content)
{
    Progress progress;
    return openDocument(openRecording(inputOf(content), progress));
}

inline std::vector<Listed> listOf(const std::string& content)
{
    return listOf(documentOf(content));
}

/// The text of a zstd file in tests/data/text.
inline std::string sampleText(const std::string& name)
{
    Progress progress;
    std::vector<std::string> warnings;
    const auto file = unpack(*File::open(dataFile("text/" + name + ".txt.zst")), {}, warnings, progress);
    return file->read(0, file->size());
}

inline std::string warningsOf(const Document& document)
{
    std::string text;
    for (const std::string& warning : document.warnings())
        text += warning + '\n';
    return text;
}

} // namespace tracefin::testing
