// The lines of a text trace that are not events, as a table: a tab in the window, and a command.

#include "model/base/text.h"
#include "model/document/document.h"
#include "model/formats/text/text_recording.h"

namespace tracefin {
namespace {

const char* wordsFor(StrayLine::Reason reason)
{
    constexpr std::array kWords{"not an event", "damaged", "cut", "too long"};
    return kWords[slot(reason)];
}

class SkippedLines final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        Results results;
        const auto* text = dynamic_cast<const TextRecording*>(&document.trace().recording());
        if (!text || text->strayLines.empty())
            return results;
        // These lines have no task or CPU, and hardly a time, so no selection hides them.
        results.tables["skipped_lines"].rows = [text](const Scope&, const TableSource::RowSink& sink) {
            for (const StrayLine& line : text->strayLines) {
                sink({{line.number, wordsFor(line.reason), validUtf8(line.text)},
                      line.time ? std::optional(Place{{*line.time, *line.time}}) : std::nullopt});
            }
        };
        return results;
    }
};

} // namespace

Plugin skippedLinesPlugin()
{
    return {.name = "skipped_lines",
            .description = "The lines of a text trace that are not events",
            .tables = {{"skipped_lines",
                        "Skipped lines",
                        "one of the first " + withCommas(TextRecording::kMostStrayLinesKept) +
                            " lines of a text trace that are not events",
                        {{"line", "Line", Column::Id},
                         {"reason", "Reason", Column::Text},
                         {"text", "Text", Column::Text}}}},
            .start = [](const Recording&) { return std::make_unique<SkippedLines>(); }};
}

} // namespace tracefin
