#pragma once

#include "model/base/interner.h"
#include "plugins/irq/decoder.h"

namespace tracefin::irq {

using Sources = Interner<Source>;

/// One CPU's way to the numbers of the sources, which all CPUs share. It asks for each only once.
class SourceIndex {
public:
    SourceIndex(const Decoder& decoder, Sources& sources)
        : m_decoder(decoder), m_sources(sources), m_byKey(decoder.tellingKeyCount(), kUnknown)
    {
    }

    uint32_t of(const Event& event, Kind kind, int32_t key)
    {
        if (!Decoder::tellsSource(kind, key))
            return lookUp(event);
        uint32_t& known = m_byKey[slot(key)];
        return known != kUnknown ? known : known = lookUp(event);
    }

private:
    static constexpr uint32_t kUnknown = UINT32_MAX;

    [[gnu::noinline]] uint32_t lookUp(const Event& event)
    {
        const auto [kind, number, name] = m_decoder.identify(event);
        auto& sharers = m_byIdentity[{kind, number}];
        if (const auto found = sharers.find(name); found != sharers.end())
            return found->second;
        return sharers[std::string(name)] = m_sources.idOf({kind, std::string(name), number});
    }

    const Decoder& m_decoder;
    Sources& m_sources;
    std::vector<uint32_t> m_byKey;
    /// Several devices may share a line.
    std::map<std::pair<Kind, std::optional<int64_t>>, std::map<std::string, uint32_t, std::less<>>>
        m_byIdentity;
};

} // namespace tracefin::irq
