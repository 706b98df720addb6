// Follows what `tracefin-record --stream` writes; docs/live.md has the format.
//
// The CPUs' pages come in rounds, in each of which the recorder has emptied every buffer. So once a round has
// ended, no event can be missing that is older than the newest of the round before. That time is the horizon,
// and each step of it makes a segment.

#include "model/base/text.h"
#include "model/formats/format.h"
#include "model/formats/tracedat/cursor.h"
#include "model/formats/tracedat/metadata.h"
#include "model/live/page_recording.h"

namespace tracefin::live {
namespace {

enum class Frame : uint32_t { Head = 1, Pages, TaskNames, End, Round };

constexpr size_t kFrameHeaderSize = 8;
constexpr uint32_t kLargestFrame = 64 << 20;
/// A stream that never ends a round must not fill the memory.
constexpr uint64_t kHeaviestRound = uint64_t{1} << 30;

[[noreturn]] void failAsDamaged()
{
    throw Failure("the recorder's stream is damaged. Does something else write to it?");
}

class StreamDecoder final : public Decoder {
public:
    explicit StreamDecoder(SymbolSources symbols) : m_symbols(std::move(symbols)) {}

    void feed(std::string_view bytes, Progress& progress) override
    {
        m_pending += bytes;
        std::string_view rest = m_pending;
        if (!m_wasGreeted && !takeGreeting(rest))
            return;
        while (rest.size() >= kFrameHeaderSize && !m_hasEnded) {
            const Frame kind{load<uint32_t>(rest.data())};
            const auto size = load<uint32_t>(rest.data() + 4);
            if (size > kLargestFrame || kind < Frame::Head || kind > Frame::Round ||
                (kind == Frame::Head) == (m_head != nullptr))
                failAsDamaged();
            if (rest.size() < kFrameHeaderSize + size)
                break;
            take(kind, rest.substr(kFrameHeaderSize, size), progress);
            rest.remove_prefix(kFrameHeaderSize + size);
        }
        m_pending.erase(0, m_hasEnded ? m_pending.size() : m_pending.size() - rest.size());
    }

    void interrupt() override { failAsDamaged(); }

    void finish(Progress& /*progress*/) override
    {
        if (m_hasEnded)
            return;
        advanceTo(m_newest);
        m_isCutShort = true;
        throw Failure("the stream broke off before the recording had ended.");
    }

    Opener opener() const override
    {
        return
            [head = m_head, names = m_taskNames, isCutShort = m_isCutShort](const Segments& run, Progress&) {
                auto recording = std::make_shared<PageRecording>(head, run);
                tracedat::addTaskNames(*names, recording->tasks);
                for (StreamInfo& stream : recording->streams)
                    stream.cutShort = isCutShort;
                return recording;
            };
    }

private:
    struct Waiting {
        std::shared_ptr<const Piece> pages;
        /// Just after its last event.
        Timestamp end;
    };

    bool takeGreeting(std::string_view& rest)
    {
        constexpr size_t kLongestGreeting = 32;
        if (rest.find('\n') == rest.npos && rest.size() < kLongestGreeting)
            return false;
        if (const std::string_view version = after(takeUntil(rest, '\n'), kStreamMagic); version != "1")
            throw Failure("it is a stream of version \"" + printable(version.substr(0, kLongestGreeting)) +
                          "\"; this Tracefin reads version 1.");
        return m_wasGreeted = true;
    }

    void take(Frame kind, std::string_view payload, Progress& progress)
    {
        if (kind == Frame::Head) {
            takeHead(payload, progress);
        } else if (kind == Frame::Pages) {
            takePages(payload);
        } else if (kind == Frame::TaskNames) {
            m_taskNames = std::make_shared<const std::string>(payload);
        } else if (kind == Frame::Round) {
            advanceTo(std::exchange(m_newestOfLastRound, m_newest));
        } else {
            advanceTo(m_newest);
            m_hasEnded = true;
        }
    }

    void takeHead(std::string_view payload, Progress& progress)
    {
        const auto file = File::temporary();
        file->append(payload);
        Input input = Input::of({}, file);
        input.symbols = m_symbols;
        m_head = std::dynamic_pointer_cast<const KernelRecording>(openRecording(std::move(input), progress));
        if (!m_head)
            failAsDamaged();
    }

    void takePages(std::string_view payload)
    {
        tracedat::Cursor cursor(std::string(payload), std::endian::native == std::endian::big);
        Piece pages{.cpu = cursor.number<uint32_t>()};
        cursor.skip(sizeof(uint64_t)); // The time of the first page.
        pages.unpackedSize = cursor.number<uint32_t>();
        pages.bytes = cursor.sized<uint32_t>();
        m_weight += std::max<uint64_t>({pages.unpackedSize, pages.bytes.size(), m_head->layout.pageSize});
        if (std::cmp_greater_equal(pages.cpu, m_head->cpuCount) || pages.unpackedSize > kLargestFrame ||
            m_weight > kHeaviestRound)
            failAsDamaged();
        readPages(pages, m_head->layout, m_chunk);
        Timestamp end = kMinTime;
        for (const Event& event : m_chunk.events) {
            m_oldest = std::min(m_oldest, event.time);
            end = std::max(end, event.time + 1ns);
        }
        m_newest = std::max(m_newest, end);
        m_waiting.push_back({std::make_shared<const Piece>(std::move(pages)), end});
    }

    void advanceTo(Timestamp horizon)
    {
        if (horizon <= m_horizon)
            return;
        Segment segment{{m_horizon == kMinTime ? m_oldest : m_horizon, horizon}, std::exchange(m_weight, 0)};
        std::ranges::transform(m_waiting, std::back_inserter(segment.pieces), &Waiting::pages);
        std::erase_if(m_waiting, [&](const Waiting& each) { return each.end <= horizon; });
        segments.push_back(std::make_shared<const Segment>(std::move(segment)));
        m_horizon = horizon;
    }

    SymbolSources m_symbols;
    std::string m_pending;
    bool m_wasGreeted = false;
    bool m_hasEnded = false;
    bool m_isCutShort = false;
    std::shared_ptr<const KernelRecording> m_head;
    std::shared_ptr<const std::string> m_taskNames = std::make_shared<const std::string>();
    Chunk m_chunk;

    /// The pages that have events past the horizon, and the weight of those that are in no segment yet.
    std::vector<Waiting> m_waiting;
    uint64_t m_weight = 0;
    Timestamp m_oldest = kMaxTime;
    Timestamp m_newest = kMinTime;
    Timestamp m_newestOfLastRound = kMinTime;
    Timestamp m_horizon = kMinTime;
};

} // namespace

std::unique_ptr<Decoder> streamDecoder(const SymbolSources& symbols)
{
    return std::make_unique<StreamDecoder>(symbols);
}

} // namespace tracefin::live
