#pragma once

#include "model/formats/perfetto/numbers.h"
#include "model/formats/perfetto/survey.h"

namespace tracefin::perfetto {

/// Writes the kernel's events of one piece.
class FtraceReader {
public:
    FtraceReader(Piece& piece, EventWriter& out, Troubles& troubles)
        : m_piece(piece), m_out(out), m_troubles(troubles)
    {
    }

    void read(Text bundle, const PacketContext& context);

private:
    struct KnownType {
        TypeKey key;
        FtraceType type;
        bool isMarker = false;
    };
    struct Plain {
        uint64_t time = 0;
        Pid pid{};
        uint8_t flags = 0;
        uint32_t member = 0;
        Text fields;
    };

    void takeEvent(Text event);
    void takeCompact(Text compact);
    void writeInOrder(std::optional<Runner>& runner);
    void begin(TypeKey type, uint64_t time, Pid pid, uint8_t flags);
    const KnownType& typeOf(uint32_t member);
    TypeKey genericType(Text name);
    Text nameAt(uint32_t column, size_t index) const;
    int64_t numberAt(uint32_t column, size_t index) const;

    void writeSwitch(size_t index, std::optional<Runner>& runner);
    void writeWaking(size_t index, const std::optional<Runner>& runner);
    void writePlain(const Plain& event);
    void writeMember(const FtraceType::Member& member, const WireField& field);
    void writeGeneric(const Plain& event);

    Piece& m_piece;
    EventWriter& m_out;
    Troubles& m_troubles;
    std::unordered_map<uint32_t, KnownType> m_types;
    /// By the low bits of the member. These keep nearly every event away from the maps.
    std::array<const std::pair<const uint32_t, KnownType>*, 512> m_recentTypes{};
    std::array<std::pair<std::string, TypeKey>, 64> m_recentGenerics;

    // Of the bundle at hand.
    const PacketContext* m_context = nullptr;
    StreamKey m_stream{};
    Clock m_clock = Clock::Boot;
    std::vector<Plain> m_plain;
    std::array<std::vector<uint64_t>, CompactField::Count> m_columns;
    std::vector<Text> m_names;
    std::vector<uint64_t> m_words;
};

} // namespace tracefin::perfetto
