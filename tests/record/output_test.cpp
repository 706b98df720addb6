#include "flight/chunk_ring.h"
#include "output/bytes.h"
#include "output/cpu_extent.h"
#include "remote/stream.h"

#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace tracefin::record;

namespace {

constexpr PageLayout kPage{4096, 8};

// A page that hardly compresses, with `number` for its time.
Chunk chunkNumbered(uint32_t number)
{
    std::minstd_rand noise(number + 1);
    ByteWriter page;
    page.u64(number).u64(kPage.size - 16);
    while (page.size() < kPage.size)
        page.u32(noise());
    return {0, Duration(number), Packer().pack(page.take())};
}

Strings pagesIn(const DraftFile& file, Extent contents)
{
    const std::string bytes = file.read(contents.offset, static_cast<size_t>(contents.size)).value();
    Strings pages(ByteReader(bytes).u32());
    size_t offset = 4;
    for (std::string& page : pages) {
        const uint32_t size = ByteReader(std::string_view(bytes).substr(offset)).u32();
        page = unpack({kPage.size, bytes.substr(offset + 8, size)}).value();
        offset += 8 + size;
    }
    return pages;
}

struct MemorySink : Sink {
    Result<> begin(Machine) override { return {}; }
    Result<> setTaskNames(const std::string&) override { return {}; }
    Result<> end(const Strings&) override { return {}; }
    Result<> add(Chunk chunk) override
    {
        pages.push_back(TRY(unpack(chunk.pages)));
        return {};
    }

    Strings pages;
};

} // namespace

class OutputTest : public QObject {
    Q_OBJECT

private slots:
    void laneIsWholeAtEveryUpdate_data()
    {
        QTest::addColumn<quint64>("limit");
        QTest::newRow("none") << quint64{UINT64_MAX};
        QTest::newRow("small") << quint64{32768};
        QTest::newRow("just above the first extent") << quint64{270000};
    }

    void laneIsWholeAtEveryUpdate()
    {
        QFETCH(const quint64, limit);
        const QTemporaryDir folder;
        const auto file = DraftFile::create(folder.filePath("lane").toStdString()).value();
        CpuExtent extent(*file, kPage, limit);
        Strings pages;
        const auto verify = [&]() -> Result<> {
            pages = extent.contents().size ? pagesIn(*file, extent.contents()) : Strings();
            for (size_t i = 0; i < pages.size(); ++i) {
                const uint64_t first = PageLayout::time(pages[0]);
                if (PageLayout::time(pages[i]) != first + i ||
                    kPage.followsLoss(pages[i]) != (i == 0 && first > 0))
                    return fail("page {} is wrong", i);
            }
            return {};
        };
        for (uint32_t number = 0; number < 300; ++number) {
            QVERIFY(extent.append(chunkNumbered(number).pages, verify));
            QVERIFY(PageLayout::time(pages.back()) == number && extent.contents().size <= limit);
        }
        QVERIFY(pages.size() >= std::min<quint64>(300, limit / 3 / kPage.size));
    }

    void ringKeepsTheMomentsAskedFor()
    {
        MemorySink sink;
        ChunkRing ring(sink, 100000);
        QVERIFY(ring.begin({kPage, 1}));
        for (uint32_t number = 0; number < 100; ++number)
            QVERIFY(ring.add(chunkNumbered(number)));
        QVERIFY(sink.pages.empty() && ring.reachesBackTo(Duration(90)) && !ring.reachesBackTo(Duration(50)));
        QVERIFY(ring.release(Duration(90)) && ring.add(chunkNumbered(100)));
        QVERIFY(sink.pages.size() == 11 && kPage.followsLoss(sink.pages[0]) &&
                !kPage.followsLoss(sink.pages[1]));
    }

    void streamMayBreakAnywhere()
    {
        Pipe pipe = makePipe().value();
        StreamWriter writer(pipe.writeEnd.get());
        QVERIFY(writer.begin({kPage, 1}) && writer.add(chunkNumbered(5)) && writer.end({"statistics"}));
        pipe.writeEnd.close();

        MemorySink sink;
        StreamReader reader(sink);
        const std::string bytes = readUpTo(pipe.readEnd, SIZE_MAX).value();
        for (const char byte : bytes)
            QVERIFY(!reader.ended() && reader.feed({&byte, 1}));
        QVERIFY(reader.ended() && sink.pages == Strings{unpack(chunkNumbered(5).pages).value()});
        QVERIFY(!StreamReader(sink).feed("Welcome to the board\n"));
    }
};

QTEST_APPLESS_MAIN(OutputTest)
#include "output_test.moc"
