#pragma once

#include "model/formats/text/scan.h"

namespace tracefin::text {

/// Gathers the lines of one of perf's call chains, as the field `callchain` holds them: for each frame the
/// symbol, a tab and the object, innermost first.
class CallChain {
public:
    /// "ffffffffb4e61a5b name+0xb ([kernel.kallsyms])", as `perf script` prints it.
    bool addWithAddress(Text frame);
    /// The same among the other columns of a sample's own line.
    bool addFromColumns(Text columns);
    /// "name ([kernel.kallsyms])", as `perf trace` prints it.
    bool addWithoutAddress(Text frame);

    const std::string& text() const { return m_text; }
    /// The innermost symbol.
    Text leaf() const { return Text(m_text).substr(0, m_text.find('\t')); }
    void clear() { m_text.clear(); }

private:
    void add(Text symbol, Text object);

    std::string m_text;
};

} // namespace tracefin::text
