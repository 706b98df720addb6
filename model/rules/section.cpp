#include "model/rules/section.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

namespace tracefin::rules {

struct Section::Table {
    const toml::table& nodes;

    /// The value's elements if it is a list, or else the value alone.
    std::vector<const toml::node*> items(std::string_view key) const
    {
        std::vector<const toml::node*> all;
        if (const toml::array* list = nodes[key].as_array())
            std::ranges::transform(*list, std::back_inserter(all),
                                   [](const toml::node& each) { return &each; });
        else if (nodes.contains(key))
            all.push_back(nodes.get(key));
        return all;
    }
};

void Section::read(std::string_view text, const std::string& file, const Reader& reader)
{
    // toml++ limits the nesting of brackets, but recurses without end on a key such as a.a.a.
    constexpr int64_t kMostDots = 10'000;
    if (std::ranges::count(text, '.') > kMostDots)
        throw Failure(fmt::format("{}: it has more than {} dots, which could nest too deeply", file,
                                  withCommas(kMostDots)));
    try {
        Section({toml::parse(text)}, file).readWith(reader);
    } catch (const toml::parse_error& error) {
        throw Failure(
            fmt::format("{}:{}: {}", file, error.source().begin.line, printable(error.description())));
    }
}

void Section::readWith(const Reader& reader)
{
    reader(*this);
    for (const std::string& key : keys()) {
        if (std::ranges::count(m_asked, key) > 0)
            continue;
        const auto nearest = nearestWord(key, m_asked);
        fail(key, fmt::format("\"{}\" means nothing here{}", key,
                              nearest ? "; did you mean " + *nearest + "?" : ""));
    }
}

bool Section::has(std::string_view key)
{
    m_asked.emplace_back(key);
    return m_table.nodes.contains(key);
}

bool Section::holdsTables(std::string_view key)
{
    return has(key) && std::ranges::any_of(m_table.items(key), &toml::node::is_table);
}

std::vector<std::string> Section::keys() const
{
    std::vector<std::string> all;
    for (const auto& [key, value] : m_table.nodes)
        all.emplace_back(key.str());
    return all;
}

std::string Section::text(std::string_view key, const std::string& otherwise)
{
    if (has(key) && !m_table.nodes[key].is_string())
        expected(key, "text in quotes");
    return m_table.nodes[key].value_or(otherwise);
}

std::vector<std::string> Section::texts(std::string_view key)
{
    std::vector<std::string> all;
    has(key);
    for (const toml::node* item : m_table.items(key)) {
        if (!item->is_string())
            expected(key, "text in quotes, or a list of such");
        all.push_back(item->as_string()->get());
    }
    return all;
}

size_t Section::choice(std::string_view key, const std::vector<std::string>& choices)
{
    const auto found = std::ranges::find(choices, text(key, choices.front()));
    if (found == choices.end())
        expected(key, fmt::format("one of \"{}\"", fmt::join(choices, "\", \"")));
    return static_cast<size_t>(found - choices.begin());
}

bool Section::flag(std::string_view key, bool otherwise)
{
    if (has(key) && !m_table.nodes[key].is_boolean())
        expected(key, "true or false");
    return m_table.nodes[key].value_or(otherwise);
}

unsigned Section::number(std::string_view key, unsigned otherwise, unsigned least, unsigned most)
{
    const auto value = has(key) ? m_table.nodes[key].value_exact<int64_t>() : otherwise;
    if (!value || *value < least || *value > most)
        expected(key, fmt::format("a whole number from {} to {}", least, most));
    return static_cast<unsigned>(*value);
}

double Section::real(std::string_view key, double otherwise)
{
    const auto value = has(key) ? m_table.nodes[key].value<double>() : otherwise;
    if (!value || !std::isfinite(*value))
        expected(key, "a number");
    return *value;
}

void Section::forEachTable(std::string_view key, const Reader& reader)
{
    has(key);
    for (const toml::node* item : m_table.items(key)) {
        if (!item->is_table())
            expected(key, "a table");
        Section({*item->as_table()}, m_file).readWith(reader);
    }
}

unsigned Section::line(std::string_view key) const
{
    const toml::node* node = m_table.nodes.get(key);
    return std::max((node ? node->source() : m_table.nodes.source()).begin.line, 1U);
}

void Section::fail(std::string_view key, std::string_view reason) const
{
    throw Failure(fmt::format("{}:{}: {}", m_file, line(key), printable(reason)));
}

void Section::expected(std::string_view key, std::string_view what) const
{
    fail(key, fmt::format("{} must be {}", key, what));
}

} // namespace tracefin::rules
