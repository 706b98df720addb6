#include "model/rules/term.h"

#include "model/filter/printed_field.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace tracefin::rules {

Result<Matcher> Matcher::compile(const std::string& pattern)
{
    // RE2 knows only Python's spelling of a named group.
    static const RE2 otherSpelling(R"((^|[^\\])\(\?<(\w+)>)");
    std::string text = pattern;
    while (RE2::GlobalReplace(&text, otherSpelling, R"(\1(?P<\2>)") > 0) {
    }
    Matcher matcher;
    matcher.m_pattern = std::make_shared<RE2>(text, RE2::Quiet);
    if (!matcher.m_pattern->ok())
        return tl::unexpected("match is no regular expression: " + matcher.m_pattern->error());
    return matcher;
}

std::string Matcher::startingWith(std::string_view text)
{
    static const RE2 special(R"([\\^$.|?*+()\[\]{}])");
    std::string pattern(text);
    RE2::GlobalReplace(&pattern, special, R"(\\\0)");
    return '^' + pattern;
}

bool Matcher::matches(std::string_view text) const
{
    return RE2::PartialMatch({text.data(), text.size()}, *m_pattern);
}

std::vector<std::string> Matcher::groupNames() const
{
    std::vector<std::string> names;
    for (const auto& [name, index] : m_pattern->NamedCapturingGroups())
        names.push_back(name);
    return names;
}

Value Matcher::group(std::string_view text, const std::string& name) const
{
    const int index = m_pattern->NamedCapturingGroups().at(name);
    std::vector<re2::StringPiece> groups(static_cast<size_t>(index) + 1);
    if (!m_pattern->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                          index + 1) ||
        !groups.back().data())
        return {};
    return std::string(groups.back().data(), groups.back().size());
}

std::function<std::string(const Event&)> Vocabulary::textReader() const
{
    return [&recording = context.recording, reader = printed](const Event& event) {
        auto message = reader ? reader->readAlone(event) : std::nullopt;
        if (message)
            return std::move(message->text);
        std::string text;
        recording.print(event, text);
        return text;
    };
}

namespace {

/// `keepsWords` leaves a group as it was written, for hex() and for ranges of bytes.
Reader readerOf(const Vocabulary& vocabulary, const std::string& name, bool keepsWords)
{
    if (const auto field = vocabulary.fields.find(name); field != vocabulary.fields.end()) {
        // Fields do not see each other, so one may be made from the event's own of the same name.
        Vocabulary others = vocabulary;
        others.fields.clear();
        return [term = Term(others, field->second)](const Event& event) { return term.value(event); };
    }
    if (vocabulary.matcher && std::ranges::count(vocabulary.matcher->groupNames(), name) > 0) {
        return [=, matcher = *vocabulary.matcher, text = vocabulary.textReader()](const Event& event) {
            Value word = matcher.group(text(event), name);
            Value number = keepsWords ? Value() : numberInWord(toText(word));
            return number.index() != 0 ? number : word;
        };
    }
    const PrintedReader* printed = vocabulary.printed;
    if (vocabulary.picksSources && name == "event")
        return [=](const Event& event) { return printed->sourceOf(event); };
    // A rule has to say if it names a field that no message has.
    if (!printed || (!vocabulary.type.find(name) && !printed->survey().names.contains(name)))
        return {};
    Reader reader = printedField(*printed, vocabulary.context, vocabulary.type, name);
    if (!reader || !keepsWords)
        return reader;
    return [=](const Event& event) {
        const auto message = printed->readAlone(event);
        const PrintedField* field = message ? message->find(name) : nullptr;
        return field && field->asHex ? Value(fmt::format("{:02x}", *field->asHex)) : reader(event);
    };
}

} // namespace

Reader Vocabulary::derived(const std::string& name) const
{
    return readerOf(*this, name, false);
}

std::vector<std::string> Vocabulary::names() const
{
    std::vector<std::string> all = Operand::namesFor(type);
    for (const auto& [name, formula] : fields)
        all.push_back(name);
    if (matcher)
        std::ranges::move(matcher->groupNames(), std::back_inserter(all));
    if (printed)
        std::ranges::copy(printed->survey().names, std::back_inserter(all));
    return all;
}

Term::Term(const Vocabulary& vocabulary, const std::string& text) : m_reader(vocabulary.derived(text))
{
    if (m_reader)
        return;
    const auto formula = parseFormula(text);
    if (!formula || formula->kind != Formula::Kind::Element || !vocabulary.derived(formula->name))
        m_operand = Operand::find(vocabulary.context, vocabulary.type, text);
    if (m_operand) {
        const Operand::Source source = m_operand->source();
        m_isPlainNumber = source == Operand::Source::Integer || source == Operand::Source::Cpu ||
                          source == Operand::Source::Pid;
        return;
    }
    if (!formula)
        throw MissingField{text};
    m_reader = bindFormula(*formula, [&](const std::string& name, bool keepsWords) -> Reader {
        if (Reader reader = readerOf(vocabulary, name, keepsWords))
            return reader;
        return std::bind_front(&Operand::value, Operand(vocabulary.context, vocabulary.type, name));
    });
}

uint64_t Term::identityByValue(const Event& event) const
{
    const std::hash<std::string_view> hash;
    if (const Field* field = m_operand ? m_operand->field() : nullptr;
        field && field->kind == Field::Kind::Text)
        return hash(field->text(event));
    const Value found = value(event);
    if (const auto* number = std::get_if<int64_t>(&found))
        return static_cast<uint64_t>(*number);
    if (const auto* number = std::get_if<uint64_t>(&found))
        return *number;
    // A field that the event lacks must not pair with 0.
    return found.index() == 0 ? static_cast<uint64_t>(INT64_MIN) : hash(toText(found));
}

double Term::number(const Event& event) const
{
    if (m_operand)
        return m_operand->number(event);
    const auto found = numberIn(m_reader(event));
    return found ? static_cast<double>(*found) : std::numeric_limits<double>::quiet_NaN();
}

} // namespace tracefin::rules
