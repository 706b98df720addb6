#include "model/formats/perfdata/stack_builder.h"

#include "model/formats/perfdata/user_registers.h"

#include <ranges>

namespace tracefin::perfdata {
namespace {

constexpr unsigned kSiteBits = 15;
constexpr unsigned kStackBits = 17;

/// Within a call chain, these say whose addresses follow.
constexpr int64_t kKernelMark = -128;
constexpr int64_t kUserMark = -512;
constexpr int64_t kDeferredMark = -640;
constexpr int64_t kLowestMark = -4095;

size_t placeIn(unsigned bits, uint64_t key)
{
    return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> (64 - bits);
}

} // namespace

Sites::Sites(const Survey& survey, symbols::Symbolizer& symbolizer, StackTable& stacks)
    : m_system(survey.header.system),
      m_symbolizer(symbolizer),
      m_stacks(stacks),
      m_needsRules(std::ranges::any_of(survey.header.attributes.all(),
                                       [](const Attribute& each) { return each.has(Attribute::UserStack); })),
      m_unknown{{stacks.add(StackFrame::unknown())}},
      m_guest{{stacks.add({"[guest]", "[guest]"})}}
{
}

const Sites::Site& Sites::at(const symbols::Mapping* mapping, uint64_t address, bool isReturn)
{
    if (!mapping)
        return m_unknown;
    const std::scoped_lock lock(m_mutex);
    const auto [entry, isNew] = m_sites.try_emplace({mapping->offsetOf(address), mapping->object, isReturn});
    Site& site = entry->second;
    if (!isNew)
        return site;
    std::vector<StackFrame> frames = m_symbolizer.framesAt(*mapping, address, isReturn);
    for (StackFrame& frame : frames | std::views::reverse)
        site.frames.push_back(m_stacks.add(std::move(frame)));
    if (m_needsRules && !m_system.objects[mapping->object].isInKernel())
        site.rule = m_symbolizer.unwindRuleAt(*mapping, address - (isReturn ? 1 : 0));
    return site;
}

StackBuilder::StackBuilder(const Survey& survey, Sites& sites, StackTable& stacks)
    : m_survey(survey),
      m_sites(sites),
      m_stacks(stacks),
      m_knownSites(1 << kSiteBits),
      m_knownStacks(1 << kStackBits)
{
}

const Sites::Site& StackBuilder::add(CpuMode mode, uint64_t address, bool isReturn)
{
    const Space space = mode == CpuMode::Kernel ? Space::Kernel : m_space;
    const Site* site = &m_sites.guest();
    if (mode <= CpuMode::User) [[likely]] {
        KnownSite& known = m_knownSites[placeIn(kSiteBits, address + (uint64_t{raw(space)} << 48))];
        if (known.address != address || known.space != space || known.isReturn != isReturn ||
            m_time < known.since || m_time >= known.until) [[unlikely]] {
            const auto [mapping, since, until] = m_survey.processes.find(space, address, m_time);
            known = {address, since, until, &m_sites.at(mapping, address, isReturn), space, isReturn};
        }
        site = known.site;
    } else if (!m_path.empty() && m_path.back() == site) {
        return *site;
    }
    m_frameCount += site->frames.size();
    if (m_frameCount <= StackTable::kMostFrames)
        m_path.push_back(site);
    return *site;
}

void StackBuilder::addChain(Bytes chain, CpuMode mode, bool withUser)
{
    const bool bigEndian = m_survey.header.bigEndian;
    bool isReturn = false;
    for (size_t at = 0; at < chain.size(); at += sizeof(uint64_t)) {
        const auto entry = load<int64_t>(&chain[at], bigEndian);
        if (entry >= 0 || entry < kLowestMark) [[likely]] {
            // A walk along frame pointers may end with a null.
            if (entry != 0 && (withUser || mode != CpuMode::User))
                add(mode, static_cast<uint64_t>(entry), std::exchange(isReturn, true));
        } else if (entry == kDeferredMark) {
            if (at + sizeof(uint64_t) < chain.size())
                addDeferredChain(load<uint64_t>(&chain[at + sizeof(uint64_t)], bigEndian));
            return;
        } else {
            mode = entry == kKernelMark ? CpuMode::Kernel
                   : entry == kUserMark ? CpuMode::User
                                        : CpuMode::GuestKernel;
            isReturn = false;
        }
    }
}

void StackBuilder::addDeferredChain(uint64_t cookie)
{
    const auto found = m_survey.deferredChains.find(cookie);
    if (found == m_survey.deferredChains.end())
        return;
    const auto& [file, offset, size] = found->second;
    const std::string chain = file->read(offset, size);
    for (size_t at = 0; at + sizeof(uint64_t) <= chain.size(); at += sizeof(uint64_t))
        add(CpuMode::User, load<uint64_t>(&chain[at], m_survey.header.bigEndian), at > 0);
}

/// The processor has kept the calls that have not returned, the latest first.
void StackBuilder::addCalls(const Sample& sample, CpuMode mode)
{
    constexpr size_t kEntrySize = 24;
    const bool bigEndian = m_survey.header.bigEndian;
    add(CpuMode::User, mode == CpuMode::User ? sample.ip : load<uint64_t>(&sample.calls[8], bigEndian),
        false);
    for (size_t at = 0; at < sample.calls.size(); at += kEntrySize)
        add(CpuMode::User, load<uint64_t>(&sample.calls[at], bigEndian), false);
}

void StackBuilder::addUnwound(symbols::MachineState& state)
{
    for (bool isReturn = false; m_frameCount < StackTable::kMostFrames;) {
        const Site& site = add(CpuMode::User, state.pc, isReturn);
        if (!site.rule || !site.rule->stepOut(state))
            return;
        isReturn = !site.rule->isSignalFrame();
    }
}

uint32_t StackBuilder::push(uint32_t caller, uint32_t frame)
{
    const uint64_t key = NumberMap::pair(caller, frame);
    KnownStack& known = m_knownStacks[placeIn(kStackBits, key)];
    if (known.callerAndFrame != key) [[unlikely]]
        known = {key, m_stacks.push(caller, frame)};
    return known.stack;
}

uint32_t StackBuilder::stackOf(const Sample& sample, CpuMode mode)
{
    const Header& header = m_survey.header;
    m_time = isOrdinaryTime(sample.time) ? sample.time : m_survey.lastTime;
    m_space = m_survey.processes.spaceOf(sample.process, m_time);
    m_path.clear();
    m_frameCount = 0;

    auto state = userStateOf(sample, header.system.machine, header.bigEndian);
    addChain(sample.chain, mode, !state && sample.calls.empty());
    if (m_path.empty() && (mode != CpuMode::User || (!state && sample.calls.empty())))
        add(mode, sample.ip, false);
    if (state)
        addUnwound(*state);
    else if (!sample.calls.empty())
        addCalls(sample, mode);

    uint32_t stack = StackTable::kEmpty;
    for (const Site* site : m_path | std::views::reverse) {
        for (const uint32_t frame : site->frames)
            stack = push(stack, frame);
    }
    return stack;
}

} // namespace tracefin::perfdata
