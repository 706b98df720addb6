#include "model/formats/uftrace/value_spec.h"

#include "model/base/text.h"
#include "model/formats/uftrace/info.h"
#include "model/formats/uftrace/short_name.h"

namespace tracefin::uftrace {
namespace {

bool isArgument(std::string_view item)
{
    item.remove_prefix(item.starts_with("fp") ? 2 : 0);
    return item.size() > 3 && item.starts_with("arg") && isDigit(item[3]);
}

bool isInModule(const SpecQuery& function, std::string_view module)
{
    return module == "PLT" || module == "plt" ? function.isLibraryCall : function.module.starts_with(module);
}

void merge(ValueSpecs& into, ValueSpec spec, bool byExactName)
{
    spec.cameByExactName = byExactName;
    const auto earlier = std::ranges::find(into, spec.slot, &ValueSpec::slot);
    if (earlier == into.end())
        into.push_back(std::move(spec));
    else if (byExactName || !earlier->cameByExactName)
        *earlier = std::move(spec);
}

} // namespace

SpecRules::SpecRules(const Info& info, Side side)
    : m_side(side),
      m_longSize(info.longSize),
      m_lacksLongDouble(info.longSize == 4 && info["cpuinfo:desc="].starts_with("ARM")),
      m_isAutomatic(info["auto-args:"] == "1")
{
    if (!info.has(Info::Arguments) && !info.has(Info::Results))
        return;
    const auto syntax =
        info["pattern_type:"] == "glob" ? NamePattern::Syntax::Glob : NamePattern::Syntax::Regex;
    // Old versions kept the specs of results among those of arguments.
    const bool hasOwnLine = side == Side::Result && info["argspec:"].find("retval") == std::string_view::npos;
    m_given = parseRules(info[hasOwnLine ? "retspec:" : "argspec:"], syntax);
    if (side == Side::Result && !hasOwnLine)
        std::ranges::move(parseRules(info["retspec:"], syntax), std::back_inserter(m_given));
    m_wellKnown = parseRules(info[side == Side::Result ? "retauto:" : "argauto:"], syntax);
}

std::vector<SpecRules::Rule> SpecRules::parseRules(std::string_view list, NamePattern::Syntax syntax) const
{
    std::vector<Rule> rules;
    while (!list.empty()) {
        std::string_view specs = takeUntil(list, ';');
        Rule& rule = rules.emplace_back(Rule{NamePattern(shortName(takeUntil(specs, '@')), syntax)});
        rule.specs = parseSpecs(specs, &rule.module);
    }
    return rules;
}

ValueSpecs SpecRules::parseSpecs(std::string_view list, std::string* module) const
{
    ValueSpecs specs;
    while (!list.empty()) {
        const std::string_view item = trimmed(takeUntil(list, ','));
        const bool isResult = item.starts_with("retval");
        if (!isResult && !isArgument(item)) {
            if (module && item != "auto-args")
                *module = item;
        } else if (isResult == (m_side == Side::Result)) {
            specs.push_back(parseSpec(item));
        }
    }
    return specs;
}

ValueSpec SpecRules::parseSpec(std::string_view text) const
{
    std::string_view format = takeUntil(text, '%');
    const std::string_view location = text;
    ValueSpec spec{.slot = std::string(takeUntil(format, '/')), .size = m_longSize};
    if (spec.slot.starts_with("fp"))
        spec.format = 'f';
    if (!location.empty() && m_side == Side::Arguments) {
        spec.slot = '%';
        for (const char letter : location)
            spec.slot += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    if (!format.empty() && !isDigit(format[0])) {
        spec.format = format[0];
        format.remove_prefix(1);
    }
    const int64_t number = leadingInteger(takeUntil(format, ':')).value_or(0);
    spec.typeName = format;

    constexpr int64_t kLargestStruct = 0xffff;
    if (spec.format == 't')
        spec.size = static_cast<uint32_t>(std::clamp<int64_t>(number, 0, kLargestStruct));
    else if (spec.format == 'f' && number == 80)
        spec.size = m_lacksLongDouble ? 8 : 10;
    else if (number == 8 || number == 16 || number == 32 || number == 64)
        spec.size = static_cast<uint32_t>(number / 8);
    else if (spec.format == 'c' || spec.format == 'f')
        spec.size = spec.format == 'c' ? 1 : 8;
    return spec;
}

ValueSpecs SpecRules::automaticSpecsOf(const SpecQuery& function) const
{
    if (!function.ownSpecs.empty())
        return parseSpecs(function.ownSpecs);
    const auto known = std::ranges::find_if(
        m_wellKnown, [&](const Rule& rule) { return rule.pattern.matches(function.name); });
    return known == m_wellKnown.end() ? ValueSpecs() : known->specs;
}

ValueSpecs SpecRules::specsOf(const SpecQuery& function) const
{
    ValueSpecs specs;
    for (const Rule& rule : m_given) {
        if (!rule.pattern.matches(function.name) || !isInModule(function, rule.module))
            continue;
        for (const ValueSpec& spec : rule.specs.empty() ? automaticSpecsOf(function) : rule.specs)
            merge(specs, spec, rule.pattern.isPlain());
    }
    return specs.empty() && m_isAutomatic ? automaticSpecsOf(function) : specs;
}

} // namespace tracefin::uftrace
