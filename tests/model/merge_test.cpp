#include "model/load/merge.h"
#include "tests/support/testing.h"

#include <rapidcheck.h>

using namespace tracefin;

namespace {

/// Times that tie, follow closely, or lie further apart than one key reaches.
std::vector<Note> someNotes(StreamId stream)
{
    std::vector<Note> notes(*rc::gen::inRange<size_t>(0, 40));
    Note last{.time = timestamp(-5), .stream = stream};
    for (uint32_t number = 0; Note & note : notes) {
        const auto step = *rc::gen::element<Duration>(0ns, 0ns, 1ns, 3ns, 1ms, 100h);
        last.time += step;
        last.tie = static_cast<uint16_t>((step == 0ns ? last.tie : 0) + *rc::gen::inRange(0, 2));
        last.write(1, number++);
        note = last;
    }
    return notes;
}

auto placeOf(const Note& note)
{
    return std::tuple(nanos(note.time), note.tie, raw(note.stream), note.as<uint32_t>());
}

} // namespace

class MergeTest : public QObject {
    Q_OBJECT

private slots:
    void ordersAsASortWould()
    {
        QVERIFY(rc::check([] {
            // Up to 8, up to 16 and more streams each have a merge of their own.
            std::vector<std::vector<Note>> streams(*rc::gen::element<size_t>(1, 2, 7, 8, 9, 16, 18, 70));
            std::vector<NoteRun> runs;
            std::vector<decltype(placeOf({}))> expected;
            for (size_t index = 0; index < streams.size(); ++index) {
                streams[index] = someNotes(static_cast<StreamId>(index));
                std::ranges::transform(streams[index], std::back_inserter(expected), placeOf);
                for (std::span<const Note> rest = streams[index]; !rest.empty();
                     rest = rest.subspan(runs.back().notes.size()))
                    runs.push_back(
                        {rest.front().stream, rest.first(*rc::gen::inRange<size_t>(1, rest.size() + 1))});
            }
            std::ranges::sort(expected);

            decltype(expected) merged;
            merge(runs, [&](std::span<const Note> notes) {
                std::ranges::transform(notes, std::back_inserter(merged), placeOf);
            });
            RC_ASSERT(merged == expected);
        }));
    }
};

TRACEFIN_SUITE(MergeTest)
#include "merge_test.moc"
