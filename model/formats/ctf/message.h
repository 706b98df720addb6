#pragma once

#include "model/base/bytes.h"
#include "model/base/time.h"

#include <vector>

namespace tracefin::ctf {

/// What the decoder tells, one thing at a time, in time order. It owns none of its texts.
struct Message {
    enum class Kind : uint8_t {
        Event,
        /// Its one field, if it has any, is the number of events.
        Loss,
        /// Its fields are the `env` block of a trace.
        Environment,
        /// Its name is the cause.
        Error,
        End,
    };
    struct Field {
        enum class Kind : uint8_t { Signed, Unsigned, Address, Real, Text, Bytes, Words };

        std::string_view name;
        Kind kind = Kind::Signed;
        /// LTTng adds such fields, as `vtid`, to every event of a channel.
        bool isContext = false;
        uint64_t number = 0;
        std::string_view text;

        int64_t integer() const { return static_cast<int64_t>(number); }
    };

    Kind kind = Kind::Event;
    Timestamp time;
    /// Negative if the stream has none.
    int64_t cpu = -1;
    std::string_view name;
    std::vector<Field> fields;

    const Field* find(std::string_view field, bool inContext = false) const;
    /// `bytes` are one whole message, as MessageWriter wrote it after its size.
    static Message parse(std::string_view bytes);
};

/// Writes messages as bytes, each after its size.
class MessageWriter {
public:
    using Size = uint64_t;

    void begin(Message::Kind kind, std::string_view name = {}, Timestamp time = {}, int64_t cpu = -1);
    void put(const Message::Field& field);
    void end();

    std::string bytes;

private:
    void putText(std::string_view text);
    template <typename Number>
    void putNumber(Number number)
    {
        bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }

    size_t m_start = 0;
};

} // namespace tracefin::ctf
