#include "model/kernel/printed_reader.h"

#include "model/base/text.h"
#include "model/kernel/binary_printk.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr size_t kMostKinds = 1000;
/// Messages may hold words that never recur.
constexpr size_t kMostNames = 100'000;

/// All markers have one source, so their first word stands for who wrote them.
std::string seriesOf(const PrintedMessage& message, const PrintedField& field)
{
    const std::string_view opening = message.source == kMarkerSource ? message.opening() : "";
    return fmt::format("{} {} {}", message.source, opening.substr(0, opening.find(' ')), field.name);
}

/// Of a word that starts with a digit, it counts only whether that is decimal, bare hexadecimal, or has 0x.
size_t shapeOf(const PrintedMessage& message)
{
    const std::string_view text = message.text;
    size_t digest = std::hash<std::string>()(message.source);
    for (size_t at = 0; at < text.size();) {
        size_t end = at + 1;
        while (isWordCharacter(text[at]) && end < text.size() && isWordCharacter(text[end]))
            ++end;
        std::string_view word = text.substr(at, end - at);
        if (isDigit(word[0]))
            word = std::ranges::all_of(word, isDigit)                                     ? "0"
                   : word.starts_with("0x")                                               ? "0x"
                   : word.find_first_not_of("0123456789abcdef") == std::string_view::npos ? "0a"
                                                                                          : word;
        for (const char c : word)
            digest = (digest ^ static_cast<uint8_t>(c)) * 0x100000001b3;
        at = end;
    }
    return digest;
}

} // namespace

void PrintedSurvey::add(const PrintedMessage& message)
{
    sources.insert(message.source);
    auto& own = kinds[{message.source, std::string(message.opening())}];
    for (const PrintedField& field : message.fields) {
        hasNumbers = hasNumbers || numberIn(field.value);
        if (names.size() < kMostNames && own.insert(field.name).second)
            names.insert(field.name);
        if (field.hints != 0 && hints.size() < kMostNames)
            hints[seriesOf(message, field)] |= field.hints;
    }
    if (kinds.size() > kMostKinds)
        kinds.erase(std::prev(kinds.end()));
}

void PrintedSurvey::merge(PrintedSurvey other)
{
    for (auto& [kind, fields] : other.kinds)
        kinds[kind].merge(fields);
    while (kinds.size() > kMostKinds)
        kinds.erase(std::prev(kinds.end()));
    sources.merge(other.sources);
    if (names.size() < kMostNames)
        names.merge(other.names);
    for (const auto& [series, bits] : other.hints) {
        if (hints.size() < kMostNames || hints.contains(series))
            hints[series] |= bits;
    }
    hasNumbers |= other.hasNumbers;
}

PrintedReader::PrintedReader(const Trace& trace)
    : m_trace(trace), m_kernel(dynamic_cast<const KernelRecording*>(&trace.recording()))
{
    const bool namesFunctions =
        trace.recording().format == "ftrace text" && !trace.has("bprint") && !trace.has("bputs");
    for (const auto& [id, count] : trace.typeCounts()) {
        const EventType& type = trace.schema()[id];
        if (type.name() == "print" || type.name() == "bprint" || type.name() == "bputs")
            m_layouts[id] = {.isBinary = m_kernel && type.name() == "bprint",
                             .caller = &type.field("ip"),
                             .text = &type.field(type.find("str") ? "str" : "buf")};
        else if (namesFunctions && type.system().empty() && !isTracepointName(type.name()) &&
                 !type.find("__probe_ip") && !type.find("__probe_func"))
            m_layouts[id] = {.isFunction = true};
    }
}

std::vector<TypeId> PrintedReader::types() const
{
    std::vector<TypeId> all;
    std::ranges::transform(m_layouts, std::back_inserter(all), [](const auto& each) { return each.first; });
    return all;
}

std::string PrintedReader::sourceOf(const Event& event) const
{
    const Layout& layout = m_layouts.at(event.type);
    const EventType& type = m_trace.schema()[event.type];
    if (layout.isFunction)
        return type.name();
    const auto address = static_cast<uint64_t>(layout.caller->integer(event));
    std::string_view name = layout.caller->kind == Field::Kind::Tagged ? layout.caller->text(event) : "";
    name = name.empty() ? m_trace.recording().symbol(address) : name;
    if (name.starts_with(kMarkerSource) || (type.name() == "print" && (name.empty() || name == "0")))
        return std::string(kMarkerSource);
    return name.empty() ? fmt::format("{:#x}", address) : std::string(name);
}

std::optional<PrintedMessage> PrintedReader::unparsed(const Event& event,
                                                      std::vector<PrintedArgument>& arguments) const
{
    const auto found = m_layouts.find(event.type);
    if (found == m_layouts.end())
        return std::nullopt;
    const Layout& layout = found->second;
    PrintedMessage message;
    if (layout.isFunction)
        m_trace.recording().print(event, message.text);
    else if (layout.isBinary)
        appendBinaryPrintk(*m_kernel, event, message.text, &arguments);
    else if (const std::string_view text = trimmed(layout.text->text(event)); !isAtraceMarker(text))
        message.text = text;
    message.text.resize(message.text.find_last_not_of(" \r\n") + 1);
    if (message.text.empty() || isAtraceMarker(message.text) || message.text.starts_with("(NO FORMAT FOUND"))
        return std::nullopt;
    message.source = sourceOf(event);
    return message;
}

std::optional<PrintedMessage> PrintedReader::readAlone(const Event& event) const
{
    std::vector<PrintedArgument> arguments;
    auto message = unparsed(event, arguments);
    if (message)
        message->parse(arguments);
    return message;
}

void PrintedReader::addTo(PrintedSurvey& survey, const Event& event) const
{
    std::vector<PrintedArgument> arguments;
    auto message = unparsed(event, arguments);
    if (survey.shapes.size() == kMostNames)
        survey.shapes.clear();
    if (!message || !survey.shapes.insert(shapeOf(*message)).second)
        return;
    message->parse(arguments);
    survey.add(*message);
}

bool PrintedReader::settleBase(const PrintedMessage& message, PrintedField& field) const
{
    if (!field.asHex || field.value == unsignedValue(*field.asHex))
        return false;
    const auto found = survey().hints.find(seriesOf(message, field));
    if (found == survey().hints.end() ||
        found->second != (PrintedField::HasHexLetter | PrintedField::StartsWithDigit))
        return false;
    field.value = unsignedValue(*field.asHex);
    return true;
}

std::optional<PrintedMessage> PrintedReader::read(const Event& event) const
{
    auto message = readAlone(event);
    if (message)
        std::ranges::for_each(message->fields, [&](PrintedField& field) { settleBase(*message, field); });
    return message;
}

Value PrintedReader::value(const Event& event, std::string_view name) const
{
    // The reader of text knows more styles of a tracepoint's fields, such as "dev=254,16".
    Value own = m_trace.schema()[event.type].field(name).value(event);
    const auto message = readAlone(event);
    const PrintedField* found = message ? message->find(name) : nullptr;
    if (!found)
        return own;
    PrintedField field = *found;
    const bool isHex = settleBase(*message, field);
    return isHex || own.index() == 0 || (!numberIn(own) && numberIn(field.value)) ? field.value : own;
}

std::vector<std::pair<std::string, Value>> PrintedReader::numbers(const Event& event, bool waits) const
{
    std::vector<std::pair<std::string, Value>> all;
    auto message = readAlone(event);
    for (PrintedField& field : message ? std::span(message->fields) : std::span<PrintedField>()) {
        const Field& own = m_trace.schema()[event.type].field(field.name);
        const bool isHex = (waits || m_isSurveyed) && settleBase(*message, field);
        if (numberIn(field.value) &&
            (!own.isIn(event) || (isFunction(event.type) && (isHex || !numberIn(own.value(event))))))
            all.emplace_back(field.name, field.value);
    }
    return all;
}

void PrintedReader::forEachEvent(TimeRange range, const std::function<void(const Event&)>& visit) const
{
    Chunk chunk;
    for (size_t index = 0; index < m_trace.streams().size() && !m_layouts.empty(); ++index) {
        const auto stream = static_cast<StreamId>(index);
        const Stream& own = m_trace.streams()[index];
        std::optional<uint32_t> held;
        for (const Block& block : std::span(own.blocks).subspan(own.blockFrom(range.start))) {
            if (block.first >= range.end)
                break;
            if (std::ranges::none_of(block.types(), [&](TypeId type) { return prints(type); }))
                continue;
            if (std::exchange(held, block.chunk) != block.chunk)
                m_trace.recording().read(stream, block.chunk, chunk);
            for (size_t at = 0; at < block.size(); ++at) {
                if (prints(block.type(at)) && range.contains(block.time(at)))
                    visit(Trace::eventIn(chunk, stream, block, at));
            }
        }
    }
}

const PrintedSurvey& PrintedReader::survey() const
{
    std::call_once(m_surveying, [this] {
        forEachEvent({}, [this](const Event& event) { addTo(m_survey, event); });
        m_isSurveyed = true;
    });
    return m_survey;
}

void PrintedReader::adopt(PrintedSurvey survey) const
{
    std::call_once(m_surveying, [&] {
        m_survey = std::move(survey);
        m_isSurveyed = true;
    });
}

bool PrintedReader::isOtherName(TypeId type, const std::string& pattern) const
{
    return prints(type) &&
           (isFunction(type) ? pattern == "bprint" || pattern == "ftrace:bprint" : namesSource(pattern));
}

bool PrintedReader::namesSource(const std::string& pattern) const
{
    return std::ranges::none_of(
               m_trace.typeCounts(),
               [&](const auto& entry) { return m_trace.schema()[entry.first].matches(pattern); }) &&
           std::ranges::any_of(survey().sources, std::bind_front(matchesGlob, pattern));
}

} // namespace tracefin
