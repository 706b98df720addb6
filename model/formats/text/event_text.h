#pragma once

#include "model/formats/text/piece.h"

namespace tracefin::text {

/// Turns what follows a line's head into an event with the name and the fields that it has in a trace.dat.
class EventText {
public:
    explicit EventText(Piece& piece) : m_piece(piece) {}

    /// Removes "name: " and returns the name, if `text` starts so.
    static Text takeName(Text& text);

    /// Each returns false if it has skipped the line as cut.
    bool writeNamed(const LineHead& head, Text system, Text name, Text info);
    /// For the kernel's text, which also has markers, system calls and the lines of tracers.
    bool writeKernelText(const LineHead& head);
    /// Writes the event if `writeKernelText` has lately been given the same text. Otherwise the next call of
    /// that may remember it.
    bool writeAgain(const LineHead& head);
    bool writeMarker(const LineHead& head, Text info, Text text);

    /// The text of the last event, if that was a marker.
    std::optional<Text> markerText() const;

private:
    bool parseFields(Piece::Type& type, Text info);
    bool salvage(const KnownEvent& known);
    bool matchAny(const KnownEvent& known, Text text, Text* rest);
    bool writeSyscall(const LineHead& head, Text name, Text info);
    bool writeUnnamed(const LineHead& head);
    bool writeSwitch(LineHead head, const Piece::Type& type, Text info);
    bool write(const LineHead& head, const Piece::Type& type, Text info);
    Text squeezed(Text text);

    struct Written {
        TypeKey type{};
        uint8_t infoStart = 0;
        uint8_t infoLength = 0;
        EventWriter::SavedFields fields;
    };
    using TextMemo = Memo<Written, 167>;

    Piece& m_piece;
    TextMemo m_memo;
    /// Where the current line's event would be remembered.
    TextMemo::Entry* m_entry = nullptr;
    Fields m_fields;
    std::string m_squeezed;
    std::string m_name;
    bool m_wasMarker = false;
    bool m_leavesGap = false;
    std::set<Text> m_unnamedSeen;
};

} // namespace tracefin::text
