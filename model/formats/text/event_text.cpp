#include "model/formats/text/event_text.h"

#include "model/kernel/printed_message.h"
#include "model/kernel/task_state.h"

namespace tracefin::text {
namespace {

using Kind = ParsedField::Kind;

constexpr auto kNameCharacters = [] {
    std::array<bool, 256> table{};
    for (char c = ' '; c <= '~'; ++c)
        table[slot(c)] = isWordCharacter(c) || Text("-.+/$").find(c) != Text::npos;
    return table;
}();

/// The kernel names a marker by the function that wrote it, or without symbols by its address.
bool isMarkerWriter(Text name)
{
    return name.starts_with("tracing_mark_write") || name == "0" || name.starts_with("0x");
}

/// A probe's text starts with its place: "(do_open+0x0/0x170)", or "(caller+0x6a/0xa0 <- do_open)" on return.
void takeProbePlace(Text& info, Fields& into)
{
    const size_t close = info.find(')');
    if (!info.starts_with('(') || close == Text::npos || !contains(info.substr(0, close), "0x"))
        return;
    static const Pattern onReturn = "({__probe_ret_ip:v} <- {__probe_func:v})";
    static const Pattern onEntry = "({__probe_ip:v})";
    const Text place = info.substr(0, close + 1);
    if (onReturn.match(place, into) || onEntry.match(place, into))
        info.remove_prefix(place.size());
    skipBlanks(info);
}

} // namespace

Text EventText::takeName(Text& text)
{
    Text rest = text;
    const Text name = takeWhile(rest, [](char c) { return kNameCharacters[static_cast<uint8_t>(c)]; });
    if (!take(rest, ":") || (skipBlanks(rest) == 0 && !rest.empty()) || name.empty())
        return {};
    text = rest;
    return name;
}

Text EventText::squeezed(Text text)
{
    m_squeezed.clear();
    while (!text.empty()) {
        m_squeezed += takeToken(text);
        m_squeezed += skipBlanks(text) > 0 ? " " : "";
    }
    return m_squeezed;
}

bool EventText::matchAny(const KnownEvent& known, Text text, Text* rest)
{
    return std::ranges::any_of(known.patterns,
                               [&](const Pattern& pattern) { return pattern.match(text, m_fields, rest); });
}

bool EventText::parseFields(Piece::Type& type, Text info)
{
    m_fields.clear();
    take(info, "[FAILED TO PARSE] ");
    const KnownEvent* known = type.known;
    if (!known) {
        if (isAtraceMarker(info))
            m_fields.push_back({"buf", Kind::String, 0, info});
        takeProbePlace(info, m_fields);
        parseLooseFields(info, m_fields);
        const bool lacksFields = type.fewestFields > m_fields.size();
        type.fewestFields = std::min(type.fewestFields.value_or(SIZE_MAX), m_fields.size());
        return !lacksFields || !m_piece.line().isUnfinished;
    }

    if (matchAny(*known, info, nullptr) || matchAny(*known, squeezed(info), nullptr))
        return type.hasMatchedPattern = true;
    if (type.hasMatchedPattern && m_piece.line().isUnfinished)
        return false;
    if (Text rest; matchAny(*known, m_squeezed, &rest)) {
        parseLooseFields(rest, m_fields);
        return true;
    }
    parseLooseFields(info, m_fields);
    return salvage(*known);
}

/// An event that has lost its shape keeps the fields that are surely whole. Analyses pass over it, so
/// what follows it on its CPU is not known.
bool EventText::salvage(const KnownEvent& known)
{
    for (ParsedField& field : m_fields) {
        const auto state = field.name == "prev_state"
                               ? TaskStateCode::currentValueOf(takeUntil(field.text, ' '))
                               : std::nullopt;
        if (state)
            field = {field.name, Kind::Signed, *state};
    }
    const ParsedField* vital = findField(m_fields, known.vitalField);
    if (known.vitalField.empty() || (vital && vital->isInteger()))
        return true;
    if (m_piece.line().isUnfinished)
        return false;
    if (!m_fields.empty())
        m_fields.pop_back();
    m_piece.recordDamagedEvent();
    // A wake-up that still names its task is of use.
    m_leavesGap = !findField(m_fields, "pid");
    m_entry = nullptr;
    return true;
}

bool EventText::write(const LineHead& head, const Piece::Type& type, Text info)
{
    m_piece.begin(head, type.key);
    writeFields(m_fields, m_piece.out);
    // A plain marker may go on in the next line.
    const auto marker = markerText();
    if (m_entry && (!marker || isAtraceMarker(*marker)) && m_piece.out.save(m_entry->value.fields)) {
        m_entry->setKey(head.rest);
        m_entry->value.type = type.key;
        m_entry->value.infoStart = static_cast<uint8_t>(info.data() - head.rest.data());
        m_entry->value.infoLength = static_cast<uint8_t>(info.size());
    }
    m_piece.putInfo(info);
    if (std::exchange(m_leavesGap, false)) [[unlikely]]
        m_piece.loseAfter(head);
    return true;
}

bool EventText::writeAgain(const LineHead& head)
{
    m_entry = m_memo.entryFor(head.rest);
    if (!m_entry || !m_entry->holds(head.rest))
        return false;
    m_piece.begin(head, m_entry->value.type);
    m_piece.out.putSaved(m_entry->value.fields);
    m_piece.putInfo({head.rest.data() + m_entry->value.infoStart, m_entry->value.infoLength});
    return true;
}

/// A switch says who emitted it, where perf has forgotten a dying task or a narrow column has cut its name.
bool EventText::writeSwitch(LineHead head, const Piece::Type& type, Text info)
{
    if (raw(head.pid) < 0 || mayBeCutShort(head.task)) {
        const ParsedField* pid = findField(m_fields, "prev_pid");
        const ParsedField* name = findField(m_fields, "prev_comm");
        if (pid && raw(head.pid) < 0)
            head.pid = static_cast<Pid>(pid->number);
        else if (name && name->text.starts_with(head.task))
            head.task = name->text;
    }
    if (!m_piece.stats.hasStateLetters)
        m_piece.stats.hasStateLetters = contains(info, "==>");
    return write(head, type, info);
}

bool EventText::writeNamed(const LineHead& head, Text system, Text name, Text info)
{
    m_wasMarker = name == "print";
    if (name.starts_with("sys_enter_") || name.starts_with("sys_exit_"))
        return writeSyscall(head, name, info);
    Piece::Type& type = m_piece.type(system, name);
    if (!parseFields(type, info)) {
        m_wasMarker = false;
        m_piece.skipShortLine(head);
        return false;
    }
    if (const ParsedField* field = type.known && !type.known->keyOfName.empty()
                                       ? findField(m_fields, type.known->keyOfName)
                                       : nullptr)
        m_fields.push_back({"name", field->kind, field->number, field->text});
    return name == "sched_switch" ? writeSwitch(head, type, info) : write(head, type, info);
}

bool EventText::writeSyscall(const LineHead& head, Text name, Text info)
{
    m_fields.clear();
    Text rest = info;
    if (const auto result = takeInteger(rest); result && rest.empty())
        m_fields.push_back({"ret", Kind::Signed, *result});
    else if (contains(info, "__syscall_nr=") || !parseSyscallArguments(info, m_fields))
        parseLooseFields(info, m_fields);
    return write(head, m_piece.type("syscalls", name), info);
}

bool EventText::writeMarker(const LineHead& head, Text info, Text text)
{
    m_wasMarker = true;
    m_fields = {{"buf", Kind::String, 0, text}};
    return write(head, m_piece.type({}, "print"), info);
}

std::optional<Text> EventText::markerText() const
{
    const ParsedField* text = m_wasMarker ? findField(m_fields, "buf") : nullptr;
    return text ? std::optional(text->text) : std::nullopt;
}

bool EventText::writeKernelText(const LineHead& head)
{
    Text info = head.rest;
    if (const Text name = takeName(info); !name.empty())
        return isMarkerWriter(name) ? writeNamed(head, {}, "print", head.rest)
                                    : writeNamed(head, {}, name, info);

    m_wasMarker = false;
    if (take(info, "sys_")) {
        const Text call = takeWhile(info, isWordCharacter);
        if (take(info, " -> "))
            return writeSyscall(head, m_name.assign("sys_exit_").append(call), info);
        if (take(info, "(") && takeLast(info, ")"))
            return writeSyscall(head, m_name.assign("sys_enter_").append(call), info);
    }
    return writeUnnamed(head);
}

bool EventText::writeUnnamed(const LineHead& head)
{
    m_fields.clear();
    const auto& events = unnamedEvents();
    const Text text = contains(head.rest, "  ") ? squeezed(head.rest) : head.rest;
    const auto found =
        std::ranges::find_if(events, [&](const KnownEvent& event) { return matchAny(event, text, nullptr); });
    // Whatever is left of a line that was cut early would pass for a function's name or for a message.
    const bool isWhole =
        !m_piece.line().isUnfinished ||
        (found != events.end() && (m_fields.size() > 1 || m_unnamedSeen.contains(found->names)));
    if (head.rest.empty() || !isWhole) {
        m_piece.skipShortLine(head);
        return false;
    }
    if (found == events.end())
        return writeMarker(head, head.rest, head.rest);
    m_unnamedSeen.insert(found->names);
    return write(head, m_piece.type({}, found->names), head.rest);
}

} // namespace tracefin::text
