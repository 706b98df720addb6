#include "plugins/spi/device_tracker.h"

#include "plugins/shared/bus_text.h"

namespace tracefin::spi {
namespace {

/// The core runs one transfer at a time; a driver with a loop of its own may start a few together.
constexpr size_t kMostOpenTransfers = 64;
constexpr size_t kMostOvertaken = 16;

} // namespace

uint32_t DeviceTracker::addMessage()
{
    m_device.messages.emplace_back();
    return static_cast<uint32_t>(m_device.messages.size() - 1);
}

void DeviceTracker::submit(const Step& step)
{
    // A message cannot be queued twice, so the earlier one has failed, or has run unseen.
    if (step.pointer != 0)
        m_queue.erase(step.pointer);
    m_queue.emplace(step.pointer, addMessage());
    m_device.messages.back().submitted = step.time;
    m_device.messages.back().submitter = m_device.messages.back().worker = step.actor;
}

uint32_t DeviceTracker::takeQueued(const Step& step)
{
    auto first = m_queue.lower_bound(step.pointer);
    // Without pointers there is only the order, which one lost start would shift for good.
    while (step.pointer == 0 && first != m_queue.end() && first->first == 0 &&
           m_device.messages[first->second].time() < step.lostUntil)
        first = m_queue.erase(first);
    if (first == m_queue.end() || first->first != step.pointer)
        return addMessage();
    // A task that runs its own message may overtake those of others.
    auto chosen = first;
    auto each = first;
    for (size_t tried = 0; tried < kMostOvertaken && each != m_queue.end() && each->first == step.pointer;
         ++tried, ++each) {
        if (m_device.messages[each->second].submitter.pid == step.actor.pid) {
            chosen = each;
            break;
        }
    }
    return m_queue.extract(chosen).mapped();
}

void DeviceTracker::startMessage(const Step& step)
{
    abandonTransfers(step);
    m_running = takeQueued(step);
    m_messageChanged = true;
    Message& message = m_device.messages[m_running];
    message.started = step.time;
    message.worker = step.actor;
    message.crossesLoss = message.time() < step.lostUntil;
}

void DeviceTracker::endMessage(const Step& step, uint32_t asked, uint32_t moved)
{
    abandonTransfers(step);
    const uint32_t index = m_running == kNone ? takeQueued(step) : std::exchange(m_running, kNone);
    m_messageChanged = true;
    Message& message = m_device.messages[index];
    message.done = step.time;
    if (!message.started)
        message.worker = step.actor;
    message.asked = asked;
    message.moved = moved;
    message.crossesLoss = message.time() < step.lostUntil;
}

Framing DeviceTracker::framingOfNext(const Step& step) const
{
    if (m_device.transfers.empty() || m_selectionChanged)
        return Framing::Opens;
    if (m_device.transfers.back().range.start < step.lostUntil)
        return m_messageChanged ? Framing::Opens : Framing::Unknown;
    // A driver may keep the chip selected from one message to the next.
    if (m_selectedSince)
        return Framing::Continues;
    return m_messageChanged ? Framing::Opens : m_running != kNone ? Framing::Continues : Framing::Unknown;
}

Transfer& DeviceTracker::addTransfer(const Step& step, uint32_t length, Bytes tx)
{
    const Framing framing = framingOfNext(step);
    m_selectionChanged = m_messageChanged = false;
    if (m_running != kNone && m_device.messages[m_running].transferCount++ == 0)
        m_device.messages[m_running].firstTransfer = static_cast<uint32_t>(m_device.transfers.size());
    return m_device.transfers.emplace_back(
        Transfer{.range = {step.time, step.time},
                 .tx = bus::keep(m_arena, tx.first(std::min<size_t>(tx.size(), length))),
                 .length = length,
                 .message = m_running,
                 .actor = step.actor,
                 .framing = framing});
}

void DeviceTracker::startTransfer(const Step& step, uint32_t length, Bytes tx, bool receives)
{
    auto stale = std::ranges::find(m_open, step.pointer, &OpenTransfer::pointer);
    if (stale == m_open.end() && m_open.size() == kMostOpenTransfers)
        stale = m_open.begin();
    if (stale != m_open.end()) {
        abandon(*stale, step);
        m_open.erase(stale);
    }
    m_open.push_back({step.pointer, m_device.transfers.size()});
    addTransfer(step, length, tx).receives = receives;
}

void DeviceTracker::stopTransfer(const Step& step, uint32_t length, Bytes tx, Bytes rx)
{
    const auto open = std::find_if(m_open.rbegin(), m_open.rend(), [&](const OpenTransfer& each) {
        return (each.pointer == step.pointer || each.pointer == 0 || step.pointer == 0) &&
               m_device.transfers[each.index].length == length;
    });
    const bool hasStart = open != m_open.rend();
    Transfer& transfer = hasStart ? m_device.transfers[open->index] : addTransfer(step, length, tx);
    transfer.outcome = !hasStart                               ? Outcome::NoStart
                       : transfer.range.start < step.lostUntil ? Outcome::CrossesLoss
                                                               : Outcome::Complete;
    transfer.range.end = step.time;
    transfer.rx = bus::keep(m_arena, rx.first(std::min<size_t>(rx.size(), length)));
    transfer.receives = !rx.empty();
    if (hasStart)
        m_open.erase(std::next(open).base());
}

void DeviceTracker::abandon(const OpenTransfer& open, const Step& step)
{
    auto& transfers = m_device.transfers;
    Transfer& transfer = transfers[open.index];
    transfer.range.end =
        open.index + 1 < transfers.size() ? transfers[open.index + 1].range.start : step.time;
    transfer.outcome = transfer.range.start < step.lostUntil ? Outcome::CrossesLoss : Outcome::NeverEnded;
}

void DeviceTracker::abandonTransfers(const Step& step)
{
    for (const OpenTransfer& open : m_open)
        abandon(open, step);
    m_open.clear();
}

void DeviceTracker::select(const Step& step, bool isActive)
{
    if (isActive && m_selectedSince && *m_selectedSince >= step.lostUntil)
        return;
    if (m_selectedSince)
        m_device.selections.append(
            m_arena, {*m_selectedSince, step.time - *m_selectedSince, *m_selectedSince < step.lostUntil});
    m_selectedSince = isActive ? std::optional(step.time) : std::nullopt;
    m_selectionChanged = true;
}

void DeviceTracker::finish(Timestamp traceEnd, bool hasStops)
{
    const bool lastIsOpen = !m_open.empty() && m_open.back().index + 1 == m_device.transfers.size();
    abandonTransfers({traceEnd});
    if (lastIsOpen)
        m_device.transfers.back().outcome = Outcome::EndUnseen;
    if (!hasStops) {
        for (Transfer& transfer : m_device.transfers) {
            transfer.outcome = Outcome::EndUnseen;
            transfer.range.end = transfer.range.start;
        }
    }
    select({traceEnd}, false);
    m_device.selections.seal(m_arena);
}

} // namespace tracefin::spi
