#pragma once

#include "model/formats/common/event_writer.h"
#include "model/formats/common/transcoded_recording.h"

namespace tracefin::transcode {

/// The streams, types and fields that writers have named. Keys are handed out as threads happen to ask, so
/// what a user sees is put in an order of its own at the end.
class Catalog {
public:
    /// The piece, and how many other fields of the type that piece had named before.
    using Mention = std::pair<size_t, size_t>;

    // These four are thread-safe.
    StreamKey stream(const StreamName& name);
    TypeKey type(std::string_view system, std::string_view name);
    /// kNoSlot if the type has too many fields.
    uint16_t field(TypeKey type, std::string_view name, Style style, Mention mention);
    void recordOversizedValue();

    size_t streamCount() const { return m_streams.size(); }
    /// Fills in the schema and warns of what did not fit. Returns each key's id.
    std::vector<TypeId> describeTypes(TranscodedRecording& recording) const;
    /// Fills in the streams, but for their chunks. Returns each key's id.
    std::vector<StreamId> describeStreams(Recording& recording);

private:
    struct NamedField {
        uint16_t slot;
        Style style;
        Mention first;
    };
    using Fields = std::map<std::string, NamedField, std::less<>>;

    static std::vector<Field> inOrderOfMention(const Fields& fields, const StackTable& stacks);

    std::mutex m_mutex;
    std::map<StreamName, StreamKey> m_streams;
    /// By name, then system.
    std::map<std::pair<std::string, std::string>, TypeKey> m_types;
    std::vector<Fields> m_fields;
    bool m_droppedFields = false;
    bool m_droppedValues = false;
};

} // namespace tracefin::transcode
