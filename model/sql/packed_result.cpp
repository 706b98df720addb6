#include "model/sql/packed_result.h"

#include "model/base/text.h"

#include <bit>

namespace tracefin::sql {

PackedResult::PackedResult(std::vector<Column> columns)
    : m_columns(std::move(columns)), m_cells(m_columns.size())
{
}

void PackedResult::add(TableRow&& row)
{
    for (size_t column = 0; column < m_cells.size(); ++column) {
        Value& cell = row.cells[column];
        const auto put = [&cells = m_cells[column]](Tag tag, int64_t value) {
            cells.tags += static_cast<char>(tag);
            cells.values.push_back(value);
        };
        if (const auto* number = std::get_if<int64_t>(&cell)) {
            put(Integer, *number);
        } else if (const auto* real = std::get_if<double>(&cell)) {
            put(Real, std::bit_cast<int64_t>(*real));
        } else if (auto* text = std::get_if<std::string>(&cell)) {
            const auto [entry, isNew] =
                m_textNumbers.try_emplace(std::move(*text), std::ssize(m_textNumbers));
            if (isNew) {
                m_texts.pop_back();
                appendJsonString(m_texts += entry->second > 0 ? "," : "", entry->first);
                m_texts += ']';
            }
            put(TextNumber, entry->second);
        } else {
            put(Null, 0);
        }
    }
}

std::vector<std::string_view> PackedResult::parts() const
{
    std::vector<std::string_view> all;
    for (const Cells& cells : m_cells) {
        all.emplace_back(reinterpret_cast<const char*>(cells.values.data()),
                         cells.values.size() * sizeof(int64_t));
        all.emplace_back(cells.tags);
    }
    all.emplace_back(m_texts);
    return all;
}

} // namespace tracefin::sql
