#pragma once

#include "model/kernel/ring_buffer.h"
#include "model/kernel/symbols.h"
#include "model/store/recording.h"

namespace tracefin {

/// A recording of binary kernel events, which their `format` files describe. It prints them as trace-cmd does
/// without its plugins. Formats and symbols are parsed on first use.
class KernelRecording : public Recording {
public:
    KernelRecording();
    ~KernelRecording() override;

    PageLayout layout;
    /// Gives the text of kallsyms.
    std::function<std::string()> kallsyms;

    void addFormat(std::string system, std::string text);
    /// Lines of `0xaddress : "string"`, which trace_printk and `const char *` fields point to.
    void addPrintkFormats(std::string_view text);

    /// Forgets them, and returns their text.
    std::string takePrintkFormats();
    /// These two give back what was added.
    std::string_view formatText(TypeId type) const;
    const std::string& printkFormats() const { return m_printkFormats; }

    void print(const Event& event, std::string& out) const override;
    std::string_view symbol(uint64_t address) const override { return symbols().find(address).name; }
    const KernelSymbols& symbols() const;
    std::string_view printkString(uint64_t address) const;

private:
    struct Description;

    std::vector<Field> fieldsOf(const Description& description) const;

    std::vector<std::unique_ptr<Description>> m_descriptions;
    std::unordered_map<uint64_t, std::string> m_printkStrings;
    std::string m_printkFormats;
    mutable std::once_flag m_symbolsRead;
    mutable std::unique_ptr<KernelSymbols> m_symbols;
};

} // namespace tracefin
