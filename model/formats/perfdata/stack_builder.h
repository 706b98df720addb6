#pragma once

// From a sample's addresses to its stack in the StackTable.
//
// A large recording has tens of millions of addresses, and few that differ. Each is named once, under a lock;
// each core keeps the recent answers to itself.

#include "model/formats/common/stack_table.h"
#include "model/formats/perfdata/survey.h"
#include "model/symbols/symbolizer.h"

namespace tracefin::perfdata {

/// What is known of each address in each object. Thread-safe.
class Sites {
public:
    struct Site {
        /// In the StackTable, outermost first.
        std::vector<uint32_t> frames;
        std::optional<symbols::UnwindRule> rule;
    };

    Sites(const Survey& survey, symbols::Symbolizer& symbolizer, StackTable& stacks);

    /// Without a mapping, it is the unknown frame.
    const Site& at(const symbols::Mapping* mapping, uint64_t address, bool isReturn);
    const Site& guest() const { return m_guest; }

private:
    const symbols::RecordedSystem& m_system;
    symbols::Symbolizer& m_symbolizer;
    StackTable& m_stacks;
    bool m_needsRules;
    Site m_unknown;
    Site m_guest;
    std::mutex m_mutex;
    std::map<std::tuple<uint64_t, uint32_t, bool>, Site> m_sites;
};

/// For one core.
class StackBuilder {
public:
    StackBuilder(const Survey& survey, Sites& sites, StackTable& stacks);

    uint32_t stackOf(const Sample& sample, CpuMode mode);

private:
    using Site = Sites::Site;
    using Space = Processes::Space;

    struct KnownSite {
        uint64_t address = 0;
        uint64_t since = 0;
        uint64_t until = 0;
        const Site* site = nullptr;
        Space space{};
        bool isReturn = false;
    };
    struct KnownStack {
        uint64_t callerAndFrame = UINT64_MAX;
        uint32_t stack = 0;
    };

    const Site& add(CpuMode mode, uint64_t address, bool isReturn);
    void addChain(Bytes chain, CpuMode mode, bool withUser);
    void addDeferredChain(uint64_t cookie);
    void addCalls(const Sample& sample, CpuMode mode);
    void addUnwound(symbols::MachineState& state);
    uint32_t push(uint32_t caller, uint32_t frame);

    const Survey& m_survey;
    Sites& m_sites;
    StackTable& m_stacks;
    std::vector<KnownSite> m_knownSites;
    std::vector<KnownStack> m_knownStacks;

    // Of the sample at hand.
    Space m_space{};
    uint64_t m_time = 0;
    /// Innermost first.
    std::vector<const Site*> m_path;
    size_t m_frameCount = 0;
};

} // namespace tracefin::perfdata
