#pragma once

#include "model/base/failure.h"
#include "model/rules/term.h"

namespace tracefin::rules {

/// Some text, and then perhaps a field.
struct TemplatePiece {
    enum class Style : uint8_t { Plain, Hex, Device, Syscall };

    std::string text;
    std::string field;
    Style style = Style::Plain;
};

/// "disk {dev:dev}"
Result<std::vector<TemplatePiece>> parseTemplate(std::string_view text);
/// A template that gives just this text.
std::string literalTemplate(std::string_view text);

/// A template as it applies to one event type.
class TextTemplate {
public:
    /// `pattern` is the glob that picked the type. Throws MissingField.
    TextTemplate(std::string_view text, const Vocabulary& vocabulary, std::string_view pattern);

    /// Events of the same identity have the same text, so that need be made only once.
    uint64_t identity(const Event& event) const
    {
        uint64_t digest = m_seed;
        for (const Slot& each : m_slots)
            digest = mixed(digest, each.term.identity(event));
        return digest;
    }
    std::string text(const Event& event) const;

private:
    struct Slot {
        std::string before;
        Term term;
        TemplatePiece::Style style;
    };

    std::string fill(const Slot& slot, const Event& event) const;

    const Recording* m_recording;
    std::vector<Slot> m_slots;
    std::string m_end;
    uint64_t m_seed = 0;
    std::map<int64_t, std::string_view> m_syscalls;
};

} // namespace tracefin::rules
