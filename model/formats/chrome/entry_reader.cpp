#include "model/formats/chrome/entry_reader.h"

#include "model/base/text.h"
#include "model/formats/chrome/entry.h"
#include "model/formats/chrome/mend.h"

#include <simdjson.h>

#include <charconv>
#include <cmath>
#include <set>

namespace tracefin::chrome {
namespace {

using namespace trackevent;
using Json = simdjson::ondemand::value;
using JsonType = simdjson::ondemand::json_type;

static_assert(Piece::kPadding >= simdjson::SIMDJSON_PADDING);

/// A string's content, or a number as it is written. Empty for anything else.
std::string_view scalarOf(Json value)
{
    const JsonType type = value.type();
    if (type == JsonType::string)
        return value.get_string();
    return type == JsonType::number ? trimmed(value.raw_json_token()) : std::string_view();
}

template <typename Real = double>
std::optional<Real> realIn(std::string_view text)
{
    text = trimmed(text);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    Real number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Digit by digit, because a double cannot hold the nanoseconds of a time since 1970.
std::optional<Duration> microsecondsIn(std::string_view text)
{
    constexpr size_t kMostDigits = 16;
    constexpr uint64_t kMost = nanos(kMaxTime) / 1000;
    size_t at = 0;
    uint64_t whole = 0;
    for (; at < std::min(text.size(), kMostDigits) && isDigit(text[at]); ++at)
        whole = whole * 10 + static_cast<uint64_t>(text[at] - '0');
    int64_t tenths = 0; // Of a nanosecond.
    if (at < text.size() && text[at] == '.') {
        ++at;
        static constexpr std::array<int64_t, 5> kUnits{1000, 100, 10, 1, 0};
        for (size_t place = 0; at < text.size() && isDigit(text[at]); ++place, ++at)
            tenths += kUnits[std::min(place, kUnits.size() - 1)] * (text[at] - '0');
    }
    if (at == text.size() && at > 0 && whole < kMost)
        return Duration(static_cast<int64_t>(whole) * 1000 + (tenths + 5) / 10);
    const auto real = realIn<long double>(text);
    return real && std::abs(*real) < kMost ? std::optional(Duration(std::llround(*real * 1000)))
                                           : std::nullopt;
}

void readRareMember(std::string_view key, Json value, Entry& entry)
{
    const auto isTrue = [&] { return trimmed(value.raw_json_token()) == "true"; };
    if (key == "id") {
        entry.id = scalarOf(value);
    } else if (key == "id2" && value.type() == JsonType::object) {
        for (auto member : value.get_object()) {
            entry.idIsLocal = member.key() == "local";
            entry.id = scalarOf(member.value());
        }
    } else if (key == "scope") {
        entry.scope = scalarOf(value);
    } else if (key == "bp") {
        entry.bindsToEnclosing = scalarOf(value) == "e";
    } else if (key == "bind_id") {
        entry.bindId = scalarOf(value);
    } else if (key == "flow_in") {
        entry.flowsIn = isTrue();
    } else if (key == "flow_out") {
        entry.flowsOut = isTrue();
    }
}

Entry entryOf(simdjson::ondemand::object object)
{
    Entry entry;
    for (auto result : object) {
        simdjson::ondemand::field member = result.value_unsafe();
        if (result.error())
            throw simdjson::simdjson_error(result.error());
        const char* start = member.key().raw();
        size_t length = 0;
        while (start[length] != '"')
            ++length;
        const std::string_view key(start, length);
        Json value = member.value();
        if (std::string_view* scalar = entry.common(key))
            *scalar = scalarOf(value);
        else if (key == "args" && value.type() == JsonType::object)
            entry.args = trimmed(simdjson::to_json_string(value).value());
        else
            readRareMember(key, value, entry);
    }
    return entry;
}

/// Later versions of simdjson have a code of their own for an integer that is too large.
template <typename Code>
bool isAboutNumber(Code error)
{
    if constexpr (requires { Code::BIGINT_ERROR; })
        return error == Code::NUMBER_ERROR || error == Code::BIGINT_ERROR;
    return error == Code::NUMBER_ERROR;
}

class EntryReader {
public:
    explicit EntryReader(TrackWriter& out) : m_out(out) {}

    /// `text` must be followed by padding.
    void read(std::string_view text)
    {
        try {
            // Some writers end the list with an empty object, to spare themselves the last comma.
            Entry entry = m_blank;
            if (!readPlainEntry(text, entry))
                entry = parse(text);
            if (!add(entry) && text.find('"') != std::string_view::npos)
                ++stats.unreadable;
        } catch (const simdjson::simdjson_error&) {
            ++stats.unreadable;
        }
    }

    ParseStats stats;

private:
    Entry parse(std::string_view text)
    {
        try {
            simdjson::ondemand::document document = m_parser.iterate(text, text.size() + Piece::kPadding);
            if (const Entry entry = entryOf(document.get_object()); errorIn(entry.args) == simdjson::SUCCESS)
                return entry;
        } catch (const simdjson::simdjson_error&) {
            return parseMended(text);
        }
        return parseMended(text);
    }

    Entry parseMended(std::string_view text)
    {
        m_mended = mended(text);
        m_mended.reserve(m_mended.size() + Piece::kPadding);
        simdjson::ondemand::document document =
            m_parser.iterate(m_mended.data(), m_mended.size(), m_mended.capacity());
        Entry entry = entryOf(document.get_object());
        // Mending leaves only sound numbers, but the parser refuses those that pass 64 bits.
        if (const auto error = errorIn(entry.args); error && !isAboutNumber(error)) {
            m_wrappedArgs = "{\"text\":";
            appendJsonString(m_wrappedArgs, entry.args);
            m_wrappedArgs += '}';
            m_wrappedArgs.reserve(m_wrappedArgs.size() + Piece::kPadding);
            entry.args = m_wrappedArgs;
            ++stats.unsoundArgs;
        }
        return entry;
    }

    /// The parser of entries passes over arguments unchecked, and one that is unsound would fail every query.
    simdjson::error_code errorIn(std::string_view args)
    {
        return args.empty() ? simdjson::SUCCESS : m_validator.parse(args.data(), args.size(), false).error();
    }

    /// Calls `visit` with the key and the scalar of each argument.
    template <typename Visit>
    void forEachArgument(std::string_view args, const Visit& visit)
    {
        if (args.empty())
            return;
        simdjson::ondemand::document document = m_argsParser.iterate(args, args.size() + Piece::kPadding);
        for (auto member : document.get_object()) {
            const std::string_view key = member.unescaped_key();
            visit(key, scalarOf(member.value()));
        }
    }

    /// A name in place of a number gets a negative one, which no real thread has.
    static int64_t numberOf(std::string_view text)
    {
        int64_t number = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
        // Writers that know only reals give "12.0".
        const bool isWhole = end == text.end() || std::string_view(end, text.end()) == ".0";
        return text.empty() || (error == std::errc() && isWhole)
                   ? number
                   : static_cast<int64_t>(mixed(0, text) | uint64_t{1} << 63);
    }

    Owner ownerOf(const Entry& entry)
    {
        // Entries mostly come in runs of one thread.
        if (m_lastOwner && entry.tid == m_lastTid && entry.pid == m_lastPid)
            return *m_lastOwner;
        const Owner owner{numberOf(entry.pid), numberOf(entry.tid.empty() ? entry.pid : entry.tid)};
        m_lastPid = entry.pid;
        m_lastTid = entry.tid;
        m_lastOwner = owner;
        if ((owner.process < 0 || owner.thread < 0) && m_named.insert(owner).second) [[unlikely]] {
            if (owner.process < 0)
                stats.processNames.emplace(stats.processNames.begin(), owner.process, entry.pid);
            if (owner.thread < 0 && !entry.tid.empty())
                stats.threadNames.emplace(stats.threadNames.begin(), owner, entry.tid);
        }
        return owner;
    }

    bool add(const Entry& entry)
    {
        if (entry.ph == "M") {
            addName(entry);
            return true;
        }
        const auto time = microsecondsIn(entry.ts);
        if (entry.ph.empty() || !time)
            return false;
        const Letter letter = meaningOf(entry.ph.front());
        TrackEvent event{.phase = letter.phase,
                         .time = Timestamp(*time),
                         .owner = ownerOf(entry),
                         .name = entry.name,
                         .category = entry.cat,
                         .letter = entry.ph.front(),
                         .args = entry.args == "{}" ? std::string_view() : entry.args};
        if (letter.isAsynchronous || letter.pairsByName ||
            (letter.phase == Phase::Counter && !entry.id.empty()))
            event.id = idOf(entry, letter);
        else if (event.phase == Phase::Begin || event.phase == Phase::End)
            checkOrder(event);

        if (event.phase == Phase::Complete)
            event.duration = microsecondsIn(entry.dur);
        if (event.phase == Phase::Counter && !entry.id.empty())
            event.name = m_name.assign(entry.name).append("[").append(entry.id).append("]");
        if (event.phase == Phase::Counter)
            takeSamples(event);
        event.bindsToNext = event.phase == Phase::FlowEnd && !entry.bindsToEnclosing;
        const uint64_t flow = entry.bindId.empty() ? 0 : mixed(0, entry.bindId);
        if (!entry.bindId.empty() && (entry.flowsIn || entry.flowsOut))
            (entry.flowsOut ? event.flows : event.endedFlows) = {&flow, 1};
        m_out.write(event);
        return true;
    }

    static uint64_t idOf(const Entry& entry, Letter letter)
    {
        uint64_t id = mixed(mixed(mixed(0, entry.id), entry.cat), entry.scope);
        if (entry.idIsLocal || entry.id.empty())
            id = mixed(id, entry.pid);
        return letter.pairsByName ? mixed(id, entry.name) : id;
    }

    void addName(const Entry& entry)
    {
        const Owner owner = ownerOf(entry);
        forEachArgument(entry.args, [&](std::string_view key, std::string_view name) {
            if (key == "name" && entry.name == "thread_name")
                stats.threadNames.emplace_back(owner, name);
            else if (key == "name" && entry.name == "process_name")
                stats.processNames.emplace_back(owner.process, name);
        });
    }

    void checkOrder(const TrackEvent& event)
    {
        Timestamp& latest = m_latest.try_emplace(event.owner, event.time).first->second;
        stats.disordered += event.time < std::exchange(latest, event.time) ? 1 : 0;
    }

    /// Each argument is a counter of its own, named after the event and the key.
    void takeSamples(TrackEvent& event)
    {
        m_series.clear();
        forEachArgument(std::exchange(event.args, {}), [&](std::string_view key, std::string_view text) {
            const auto number = realIn(text);
            if (number && key == "value")
                event.value = number;
            else if (number)
                appendSample(m_series, std::string(event.name) + ' ' + std::string(key), *number);
        });
        event.series = m_series;
    }

    TrackWriter& m_out;
    /// Copied, because GCC would clear a new one with a string instruction that is slow to start.
    Entry m_blank;
    std::string m_lastPid;
    std::string m_lastTid;
    std::optional<Owner> m_lastOwner;
    simdjson::ondemand::parser m_parser;
    simdjson::ondemand::parser m_argsParser;
    simdjson::dom::parser m_validator;
    std::string m_mended;
    std::string m_wrappedArgs;
    std::string m_name;
    std::string m_series;
    std::map<Owner, Timestamp> m_latest;
    std::set<Owner> m_named;
};

} // namespace

ParseStats readEntries(const Piece& piece, TrackWriter& out)
{
    EntryReader reader(out);
    for (const Piece::Entry& entry : piece.entries)
        reader.read({piece.bytes.data() + entry.start, entry.size});
    return std::move(reader.stats);
}

} // namespace tracefin::chrome
