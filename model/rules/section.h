#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tracefin::rules {

/// One table of a TOML file. What is wrong in it is thrown as a Failure with file and line, and so is any key
/// that nobody has asked for.
class Section {
public:
    using Reader = std::function<void(Section&)>;

    static void read(std::string_view text, const std::string& file, const Reader& reader);

    bool has(std::string_view key);
    bool holdsTables(std::string_view key);
    std::vector<std::string> keys() const;

    std::string text(std::string_view key, const std::string& otherwise);
    /// A list, a single text, or nothing.
    std::vector<std::string> texts(std::string_view key);
    /// The index of the choice; the first is the default.
    size_t choice(std::string_view key, const std::vector<std::string>& choices);
    bool flag(std::string_view key, bool otherwise);
    unsigned number(std::string_view key, unsigned otherwise, unsigned least, unsigned most);
    double real(std::string_view key, double otherwise);
    /// A list, a single table, or nothing.
    void forEachTable(std::string_view key, const Reader& reader);

    const std::string& file() const { return m_file; }
    /// Of the key, or else of the table.
    unsigned line(std::string_view key = {}) const;
    [[noreturn]] void fail(std::string_view key, std::string_view reason) const;

private:
    /// Keeps toml++, which is slow to compile, out of this header.
    struct Table;

    Section(const Table& table, const std::string& file) : m_table(table), m_file(file) {}
    void readWith(const Reader& reader);
    [[noreturn]] void expected(std::string_view key, std::string_view what) const;

    const Table& m_table;
    const std::string& m_file;
    std::vector<std::string> m_asked;
};

} // namespace tracefin::rules
