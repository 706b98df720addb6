#include "model/formats/perfdata/processes.h"

#include "model/base/failure.h"
#include "model/base/text.h"

namespace tracefin::perfdata {
namespace {

using symbols::Mapping;
using symbols::RecordedObject;
using ObjectKind = RecordedObject::Kind;

constexpr std::string_view kKernelName = "[kernel.kallsyms]";

bool isAnonymous(std::string_view path)
{
    constexpr std::array kPrefixes{
        "//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[heap]", "[stack", "[anon"};
    return path.empty() ||
           std::ranges::any_of(kPrefixes, [&](const char* each) { return path.starts_with(each); });
}

Mapping takeExtent(Reader& reader, size_t lengthSize)
{
    const uint64_t start = reader.number();
    const uint64_t length = lengthSize == 8 ? reader.number() : reader.number<uint32_t>();
    return {start, start + std::min(length, UINT64_MAX - start)};
}

Timestamp timeOfName(uint64_t time)
{
    return timestamp(static_cast<int64_t>(std::min<uint64_t>(time, nanos(kMaxTime))));
}

} // namespace

void Processes::add(uint64_t time, Pid process, Mapping mapping, RecordedObject object)
{
    mapping.object = m_objects.try_emplace(std::move(object), m_objects.size()).first->second;
    m_changes.emplace_back(time, Mapped{process, mapping});
}

bool Processes::takeMapping(const Record& record, uint64_t time)
{
    Reader reader = record.reader();
    const Pid process = reader.pid();
    reader.pid();
    Mapping mapping = takeExtent(reader, 8);
    mapping.offset = reader.number();
    RecordedObject object;
    if (record.type == RecordType::Mmap2) {
        // Either the device, the inode and its generation, or a build id after its size.
        Reader identity(reader.take(24), record.bigEndian);
        if (const Bytes size = identity.take(4); record.has(Record::HasBuildId) && !size.empty())
            object.buildId = buildIdText(identity.take(std::min<size_t>(size[0], 20)));
        else if (identity.take(4); !identity.isShort())
            object.inode = identity.number();
        reader.take(8);
    }
    object.path = reader.text();
    if (reader.isShort() || record.has(Record::IsData) || record.mode() >= CpuMode::Hypervisor)
        return !reader.isShort();

    if (object.path.starts_with(kKernelName)) {
        // The name goes on with a symbol, and the offset is that symbol's address.
        m_anchorName = object.path.substr(kKernelName.size());
        m_anchorAddress = m_anchorName.empty() ? 0 : mapping.offset;
        // The code that ran at boot lies beyond the mapping's end, and is on the idle task's stack for ever.
        constexpr uint64_t kRoomForInit = 64 << 20;
        if (mapping.start < mapping.end)
            m_kernel = {m_anchorAddress < mapping.end ? std::max(m_anchorAddress, mapping.start)
                                                      : mapping.start,
                        mapping.end + std::min(kRoomForInit, UINT64_MAX - mapping.end)};
        m_kernelEnd = mapping.end;
        m_kernelBuildId = object.buildId;
        return true;
    }
    if (record.mode() == CpuMode::Kernel) {
        object.kind = ObjectKind::Module;
        mapping.offset = 0;
    } else if (isAnonymous(object.path)) {
        object = {.kind = ObjectKind::Generated, .path = "[anonymous]", .process = process};
        mapping.offset = mapping.start;
    }
    add(time, process, mapping, std::move(object));
    return true;
}

bool Processes::take(const Record& record, uint64_t time)
{
    Reader reader = record.reader();
    if (record.type == RecordType::Comm) {
        Named named{reader.pid(), reader.pid(), std::string(reader.text()), record.has(Record::IsExec)};
        if (!reader.isShort())
            m_changes.emplace_back(time, std::move(named));
    } else if (record.type == RecordType::Fork) {
        const Forked forked{reader.pid(), reader.pid(), reader.pid(), reader.pid()};
        if (!reader.isShort())
            m_changes.emplace_back(time, forked);
    } else if (record.type == RecordType::KernelSymbol) {
        const Mapping mapping = takeExtent(reader, 4);
        reader.take(2);
        if (const bool isRemoval = (reader.number<uint16_t>() & 1) != 0; !isRemoval && !reader.isShort())
            add(time, {}, mapping, {ObjectKind::KernelFunction, std::string(reader.text())});
    } else {
        return takeMapping(record, time);
    }
    return !reader.isShort();
}

Processes::Space Processes::startSpace(Pid process, uint64_t time, Space parent)
{
    const auto space = static_cast<Space>(m_memories.size());
    m_memories.push_back({.parent = parent, .forkTime = time});
    m_spaces[process].emplace_back(time, space);
    return space;
}

void Processes::map(Space space, uint64_t time, const Mapping& mapping)
{
    constexpr size_t kMostLayers = 20'000'000;
    auto& stretches = m_memories[slot(space)].stretches;
    const auto split = [&](uint64_t address) {
        const std::vector<Layer>& before = std::prev(stretches.upper_bound(address))->second;
        const auto [stretch, isNew] = stretches.try_emplace(address, before);
        m_layerCount += isNew ? before.size() : 0;
        return stretch;
    };
    if (mapping.start >= mapping.end)
        return;
    for (auto stretch = split(mapping.start), end = split(mapping.end); stretch != end; ++stretch) {
        stretch->second.push_back({time, &mapping});
        ++m_layerCount;
    }
    if (m_layerCount > kMostLayers)
        throw Failure("its mappings of code overlap more than " + withCommas(kMostLayers) + " times.");
}

void Processes::apply(uint64_t time, const Mapped& mapped, symbols::RecordedSystem& system)
{
    const RecordedObject& object = system.objects[mapped.mapping.object];
    if (object.kind == ObjectKind::Module)
        system.modules.push_back(mapped.mapping);
    const Space space = object.isInKernel() ? Space::Kernel : spaceOf(mapped.process, time);
    map(space == Space::None ? startSpace(mapped.process, time, Space::None) : space, time, mapped.mapping);
}

void Processes::apply(uint64_t time, const Named& named)
{
    if (named.isExec)
        startSpace(named.process, time, Space::None);
    Task& task = m_tasks[named.thread];
    task.process = named.process;
    if (!named.name.empty() && (task.names.empty() || task.names.back().text != named.name))
        task.names.push_back({timeOfName(time), named.name});
}

void Processes::apply(uint64_t time, const Forked& forked)
{
    // perf makes up a fork at time 0 for each task that it finds running, and then lists its mappings.
    if (forked.process != forked.parentProcess && time != 0)
        startSpace(forked.process, time, spaceOf(forked.parentProcess, time));
    const auto parent = m_tasks.find(forked.parentThread);
    const bool inherits = time != 0 && parent != m_tasks.end() && !parent->second.names.empty();
    apply(time, Named{forked.process, forked.thread, inherits ? parent->second.names.back().text : ""});
}

void Processes::finish(Header& header)
{
    // Modules lie on top of the kernel. Without privilege, perf cannot tell where that is.
    add(0, {}, m_kernel.start < m_kernel.end ? m_kernel : Mapping{0, UINT64_MAX},
        {ObjectKind::Kernel, std::string(kKernelName)});
    std::ranges::rotate(m_changes, m_changes.end() - 1);
    symbols::RecordedSystem& system = header.system;
    system.kernelEnd = m_kernelEnd;
    system.anchorName = m_anchorName;
    system.anchorAddress = m_anchorAddress;
    if (!m_kernelBuildId.empty())
        system.kernelBuildId = m_kernelBuildId;
    system.objects.resize(m_objects.size());
    for (const auto& [object, index] : m_objects) {
        RecordedObject& own = system.objects[index] = object;
        if (const auto id = header.buildIds.find(own.path);
            own.buildId.empty() && id != header.buildIds.end())
            own.buildId = id->second;
        if (own.kind == ObjectKind::Kernel)
            own.buildId = system.kernelBuildId;
    }

    std::ranges::stable_sort(m_changes, {}, [](const auto& change) { return change.first; });
    for (const auto& [time, change] : m_changes) {
        if (const auto* mapped = std::get_if<Mapped>(&change))
            apply(time, *mapped, system);
        else if (const auto* named = std::get_if<Named>(&change))
            apply(time, *named);
        else
            apply(time, std::get<Forked>(change));
    }
}

Processes::Space Processes::spaceOf(Pid process, uint64_t time) const
{
    const auto found = m_spaces.find(process);
    if (found == m_spaces.end())
        return Space::None;
    const auto next = std::ranges::upper_bound(found->second, time, {}, &std::pair<uint64_t, Space>::first);
    return next == found->second.begin() ? Space::None : next[-1].second;
}

Processes::Found Processes::find(Space space, uint64_t address, uint64_t time) const
{
    constexpr int kMostAncestors = 1000;
    Found found;
    for (int depth = 0; space != Space::None && !found.mapping && depth < kMostAncestors; ++depth) {
        const Memory& memory = m_memories[slot(space)];
        const std::vector<Layer>& layers = std::prev(memory.stretches.upper_bound(address))->second;
        const auto next = std::ranges::upper_bound(layers, time, {}, &Layer::since);
        if (next != layers.begin())
            found.mapping = next[-1].mapping;
        if (depth == 0) {
            found.since = next == layers.begin() ? 0 : next[-1].since;
            found.until = next == layers.end() ? UINT64_MAX : next->since;
        }
        space = memory.parent;
        time = memory.forkTime;
    }
    return found;
}

} // namespace tracefin::perfdata
