// Names every public function, member, constant and type that release 1 installed. None of it runs: it has to
// compile, and the plugin has to load, for which the program must export each function that is called here.
// Each Use struct derives from the class that it uses, only so that nested names can be written as they were.

#include "model/base/arena.h"
#include "model/base/byte_search.h"
#include "model/base/bytes.h"
#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/base/huge_pages.h"
#include "model/base/ids.h"
#include "model/base/interner.h"
#include "model/base/memory.h"
#include "model/base/parallel.h"
#include "model/base/progress.h"
#include "model/base/raw_vector.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/base/time.h"
#include "model/base/value.h"
#include "model/kernel/event_printer.h"
#include "model/kernel/format_parser.h"
#include "model/kernel/kernel_recording.h"
#include "model/kernel/print_expression.h"
#include "model/kernel/print_parser.h"
#include "model/kernel/printf_address.h"
#include "model/kernel/printf_format.h"
#include "model/kernel/ring_buffer.h"
#include "model/kernel/softirq.h"
#include "model/kernel/symbols.h"
#include "model/kernel/syscall_names.h"
#include "model/kernel/task_state.h"
#include "model/plugin/counter_table.h"
#include "model/plugin/document.h"
#include "model/plugin/entry_point.h"
#include "model/plugin/finding.h"
#include "model/plugin/notes.h"
#include "model/plugin/plugin.h"
#include "model/plugin/shared_object.h"
#include "model/plugin/spi_protocol.h"
#include "model/plugin/table.h"
#include "model/plugin/task_columns.h"
#include "model/store/block.h"
#include "model/store/event.h"
#include "model/store/field.h"
#include "model/store/recording.h"
#include "model/store/schema.h"
#include "model/store/threads.h"
#include "model/store/trace.h"
#include "model/tracks/counter_series.h"
#include "model/tracks/lane.h"
#include "model/tracks/span_list.h"
#include "model/tracks/span_stack.h"
#include "plugins/irq/interrupts.h"
#include "plugins/sched/schedule.h"
#include "plugins/spi/traffic.h"

#define USE(name) [[gnu::used]] static void name

template <typename... Anything>
void touch(const Anything&...)
{
}

namespace tracefin::released {
struct UseArena : Arena {
    USE(c1)() { [[maybe_unused]] Arena made{}; }
    USE(f2)(Arena& self, size_t a0) { [[maybe_unused]] uint8_t* result = self.allocate(std::move(a0)); }
};
USE(f3)(std::string_view a0, std::string_view a1)
{
    [[maybe_unused]] bool result = tracefin::isSameText(std::move(a0), std::move(a1));
}
struct UseSixteen : Sixteen {
    USE(c4)(const char* a0) { [[maybe_unused]] Sixteen made(std::move(a0)); }
    USE(f5)(const Sixteen& self) { [[maybe_unused]] uint32_t result = self.unprintable(); }
    USE(k6)() { touch(kSize); }
};
using T7 = Bytes;
USE(f8)(const void* a0, uint32_t a1, bool a2, bool a3)
{
    [[maybe_unused]] int64_t result =
        tracefin::loadSized(std::move(a0), std::move(a1), std::move(a2), std::move(a3));
}
USE(f9)(Bytes a0)
{
    [[maybe_unused]] std::string_view result = tracefin::asText(std::move(a0));
}
USE(f10)(std::string_view a0)
{
    [[maybe_unused]] Bytes result = tracefin::asBytes(std::move(a0));
}
struct UseFailure : Failure {};
struct UseFile : File {
    USE(f11)(const std::string& a0) { [[maybe_unused]] std::shared_ptr<File> result = File::open(a0); }
    USE(f12)() { [[maybe_unused]] std::shared_ptr<File> result = File::temporary(); }
    USE(c13)(int a0) { [[maybe_unused]] File made(std::move(a0)); }
    USE(f14)(const File& self) { [[maybe_unused]] int result = self.descriptor(); }
    USE(f15)(const File& self) { [[maybe_unused]] uint64_t result = self.size(); }
    USE(f16)(const File& self, uint64_t a0, void* a1, size_t a2)
    {
        [[maybe_unused]] size_t result = self.read(std::move(a0), std::move(a1), std::move(a2));
    }
    USE(f17)(const File& self, uint64_t a0, size_t a1)
    {
        [[maybe_unused]] std::string result = self.read(std::move(a0), std::move(a1));
    }
    USE(f18)(File& self, std::string_view a0)
    {
        [[maybe_unused]] uint64_t result = self.append(std::move(a0));
    }
};
USE(f19)(const std::string& a0, const std::function<void(File&)>& a1)
{
    tracefin::replaceFile(a0, a1);
}
USE(f20)(const std::string& a0, std::string_view a1)
{
    tracefin::replaceFile(a0, std::move(a1));
}
using T21 = Cpu;
using T22 = Pid;
using T23 = ThreadId;
using T24 = TypeId;
using T25 = StreamId;
using T26 = Row;
USE(k27)()
{
    touch(kIdlePid);
}
USE(f28)()
{
    [[maybe_unused]] uint64_t result = tracefin::freeMemory();
}
USE(f29)(size_t a0)
{
    tracefin::claimMemory(std::move(a0));
}
USE(f30)()
{
    tracefin::exemptThreadFromClaims();
}
USE(f31)(size_t a0, const std::function<void(size_t)>& a1)
{
    tracefin::parallelFor(std::move(a0), a1);
}
USE(f32)()
{
    [[maybe_unused]] size_t result = tracefin::threadCount();
}
USE(f33)(size_t a0)
{
    tracefin::setThreadCount(std::move(a0));
}
struct UseCancelled : Cancelled {};
struct UseProgress : Progress {
    USE(f34)(const Progress& self) { self.check(); }
    USE(f35)(Progress& self, size_t a0, size_t a1) { self.report(std::move(a0), std::move(a1)); }
    USE(f36)(Progress& self) { self.cancel(); }
    USE(f37)(const Progress& self) { [[maybe_unused]] bool result = self.isCancelled(); }
    USE(f38)(const Progress& self) { [[maybe_unused]] double result = self.fraction(); }
};
using T39 = Duration;
using T40 = Timestamp;
USE(f41)(int64_t a0)
{
    [[maybe_unused]] Timestamp result = tracefin::timestamp(std::move(a0));
}
USE(f42)(Timestamp a0)
{
    [[maybe_unused]] int64_t result = tracefin::nanos(std::move(a0));
}
USE(f43)(Duration a0)
{
    [[maybe_unused]] int64_t result = tracefin::nanos(std::move(a0));
}
USE(f44)(Duration a0, Duration a1)
{
    [[maybe_unused]] double result = tracefin::share(std::move(a0), std::move(a1));
}
USE(f45)(Duration a0, double a1)
{
    [[maybe_unused]] Duration result = tracefin::scaled(std::move(a0), std::move(a1));
}
USE(f46)(int64_t& a0, int64_t a1)
{
    tracefin::addUp(a0, std::move(a1));
}
USE(f47)(Duration& a0, Duration a1)
{
    tracefin::addUp(a0, std::move(a1));
}
struct UseTimeRange : TimeRange {
    USE(f48)(const TimeRange& self) { [[maybe_unused]] Duration result = self.length(); }
    USE(f49)(const TimeRange& self) { [[maybe_unused]] bool result = self.empty(); }
    USE(f50)(const TimeRange& self, Timestamp a0)
    {
        [[maybe_unused]] bool result = self.contains(std::move(a0));
    }
    USE(f51)(const TimeRange& self, TimeRange a0)
    {
        [[maybe_unused]] bool result = self.overlaps(std::move(a0));
    }
    USE(f52)(const TimeRange& self, Duration a0)
    {
        [[maybe_unused]] TimeRange result = self.shifted(std::move(a0));
    }
    USE(f53)(const TimeRange& self, TimeRange a0)
    {
        [[maybe_unused]] TimeRange result = self.clippedTo(std::move(a0));
    }
    USE(f54)(const TimeRange& self, const TimeRange& a0)
    {
        [[maybe_unused]] bool result = self.operator==(a0);
    }
    USE(m55)(const TimeRange& self) { touch(self.start, self.end); }
};
USE(f56)(Duration a0)
{
    [[maybe_unused]] std::string result = tracefin::formatSeconds(std::move(a0));
}
USE(f57)(Duration a0, int a1)
{
    [[maybe_unused]] std::string result = tracefin::formatSeconds(std::move(a0), std::move(a1));
}
USE(f58)(Timestamp a0)
{
    [[maybe_unused]] std::string result = tracefin::formatSeconds(std::move(a0));
}
USE(f59)(Timestamp a0, int a1)
{
    [[maybe_unused]] std::string result = tracefin::formatSeconds(std::move(a0), std::move(a1));
}
USE(f60)(Duration a0)
{
    [[maybe_unused]] std::string result = tracefin::formatDuration(std::move(a0));
}
USE(f61)(std::string_view a0)
{
    [[maybe_unused]] std::optional<Duration> result = tracefin::parseDuration(std::move(a0));
}
USE(f62)(std::string_view a0, Timestamp a1)
{
    [[maybe_unused]] std::optional<Timestamp> result = tracefin::parseTime(std::move(a0), std::move(a1));
}
USE(k63)()
{
    touch(kDawn, kDusk);
}
USE(f64)(std::vector<Duration>& a0, double a1)
{
    [[maybe_unused]] Duration result = tracefin::percentile(a0, std::move(a1));
}
USE(f65)(char a0)
{
    [[maybe_unused]] bool result = tracefin::isDigit(std::move(a0));
}
USE(f66)(char a0)
{
    [[maybe_unused]] bool result = tracefin::isWordCharacter(std::move(a0));
}
USE(f67)(std::string_view a0)
{
    [[maybe_unused]] std::string_view result = tracefin::trimmed(std::move(a0));
}
USE(f68)(std::string_view& a0, char a1)
{
    [[maybe_unused]] std::string_view result = tracefin::takeUntil(a0, std::move(a1));
}
USE(f69)(std::string_view a0, std::string_view a1)
{
    [[maybe_unused]] std::string_view result = tracefin::after(std::move(a0), std::move(a1));
}
USE(f70)(std::string_view a0)
{
    [[maybe_unused]] std::optional<int64_t> result = tracefin::parseInteger(std::move(a0));
}
USE(f71)(std::string_view a0)
{
    [[maybe_unused]] std::optional<int64_t> result = tracefin::leadingInteger(std::move(a0));
}
USE(f72)(const std::string& a0, std::string_view a1)
{
    [[maybe_unused]] bool result = tracefin::matchesGlob(a0, std::move(a1));
}
USE(f73)(std::string_view a0, const std::vector<std::string>& a1)
{
    [[maybe_unused]] std::optional<std::string> result = tracefin::nearestWord(std::move(a0), a1);
}
USE(f74)(int64_t a0)
{
    [[maybe_unused]] std::string result = tracefin::withCommas(std::move(a0));
}
USE(f75)(int64_t a0, std::string_view a1)
{
    [[maybe_unused]] std::string result = tracefin::counted(std::move(a0), std::move(a1));
}
USE(f76)(std::string_view a0)
{
    [[maybe_unused]] std::string result = tracefin::validUtf8(std::move(a0));
}
USE(f77)(std::string_view a0)
{
    [[maybe_unused]] std::string result = tracefin::printable(std::move(a0));
}
USE(f78)(std::string& a0, std::string_view a1)
{
    tracefin::appendJsonString(a0, std::move(a1));
}
USE(f79)(std::string& a0, std::string_view a1)
{
    tracefin::appendCsvText(a0, std::move(a1));
}
struct UseNumberList : NumberList {
    USE(f80)(const NumberList& self, const NumberList& a0)
    {
        [[maybe_unused]] bool result = self.operator==(a0);
    }
    USE(m81)(const NumberList& self) { touch(self.numbers, self.isSigned); }
};
using T82 = Value;
USE(f83)(const Value& a0)
{
    [[maybe_unused]] std::optional<long double> result = tracefin::numberIn(a0);
}
USE(f84)(const Value& a0, const Value& a1)
{
    [[maybe_unused]] bool result = tracefin::isLess(a0, a1);
}
USE(f85)(const Value& a0)
{
    [[maybe_unused]] std::string result = tracefin::toText(a0);
}
USE(f86)(std::string& a0, const Value& a1)
{
    tracefin::appendJson(a0, a1);
}
USE(f87)(std::string& a0, const Value& a1)
{
    tracefin::appendCsv(a0, a1);
}
struct UseEvent : Event {
    using T88 = Flag;
    USE(m89)(const Event& self)
    {
        touch(self.time, self.payload, self.size, self.stream, self.tie, self.type, self.flags,
              self.preemptCount, self.pid);
    }
    USE(k90)()
    {
        touch(Flag::IrqsOff, Flag::NeedResched, Flag::HardIrq, Flag::SoftIrq, Flag::PreemptResched, Flag::Nmi,
              Flag::BottomHalvesOff);
    }
};
USE(f91)(const Event& a0)
{
    [[maybe_unused]] std::string result = tracefin::flagLetters(a0);
}
struct UseGap : Gap {
    USE(m92)(const Gap& self)
    {
        touch(self.stream, self.range, self.lostEvents, self.chunk, self.event, self.isUnloaded);
    }
};
USE(f93)(const Event& a0)
{
    [[maybe_unused]] const Gap& result = tracefin::gapOf(a0);
}
struct UseChunk : Chunk {
    struct UseLoss : Loss {
        USE(m94)(const Loss& self) { touch(self.beforeEvent, self.count); }
    };
    USE(f95)(Chunk& self, size_t a0) { [[maybe_unused]] uint8_t* result = self.reset(std::move(a0)); }
    USE(m96)(const Chunk& self) { touch(self.bytes, self.events, self.losses, self.damagedBytes); }
    USE(k97)() { touch(kPadding); }
};
USE(k98)()
{
    touch(kGapType);
}
struct UsePageLayout : PageLayout {
    USE(f99)(PageLayout& self, std::string_view a0) { self.adopt(std::move(a0)); }
    USE(m100)(const PageLayout& self)
    {
        touch(self.pageSize, self.bigEndian, self.longSize, self.dataOffset, self.typeOffset,
              self.flagsOffset, self.preemptCountOffset, self.pidOffset);
    }
};
USE(f101)(const PageLayout& a0, StreamId a1, size_t a2, std::optional<uint64_t> a3, Chunk& a4)
{
    tracefin::walkPages(a0, std::move(a1), std::move(a2), std::move(a3), a4);
}
struct UseKernelSymbols : KernelSymbols {
    struct UseSymbol : Symbol {
        USE(m102)(const Symbol& self) { touch(self.address, self.name); }
    };
    USE(c103)(std::string a0) { [[maybe_unused]] KernelSymbols made(std::move(a0)); }
    USE(f104)(const KernelSymbols& self, uint64_t a0)
    {
        [[maybe_unused]] Symbol result = self.find(std::move(a0));
    }
    USE(f105)(const KernelSymbols& self, uint64_t a0)
    {
        [[maybe_unused]] Symbol result = self.findAsTraceCmd(std::move(a0));
    }
    USE(f106)(const KernelSymbols& self, std::string_view a0)
    {
        [[maybe_unused]] uint64_t result = self.addressOf(std::move(a0));
    }
};
struct UseTaggedSlot : TaggedSlot {
    using T107 = Tag;
    USE(k108)() { touch(Tag::Absent, Tag::Signed, Tag::Unsigned, Tag::Real, Tag::Text, Tag::Bytes, kSize); }
};
struct UseField : Field {
    using T109 = Kind;
    using T110 = Storage;
    USE(f111)(const Field& self, const Event& a0) { [[maybe_unused]] bool result = self.isIn(a0); }
    USE(f112)(const Field& self, const Event& a0) { [[maybe_unused]] int64_t result = self.integer(a0); }
    USE(f113)(const Field& self, const Event& a0, int64_t a1)
    {
        [[maybe_unused]] int64_t result = self.integer(a0, std::move(a1));
    }
    USE(f114)(const Field& self, const Event& a0) { [[maybe_unused]] Bytes result = self.bytes(a0); }
    USE(f115)(const Field& self, const Event& a0)
    {
        [[maybe_unused]] std::string_view result = self.text(a0);
    }
    USE(f116)(const Field& self, const Event& a0) { [[maybe_unused]] Value result = self.value(a0); }
    USE(m117)(const Field& self)
    {
        touch(self.name, self.kind, self.storage, self.offset, self.size, self.elementSize, self.isSigned,
              self.bigEndian, self.isAddress, self.pointee);
    }
    USE(k118)()
    {
        touch(Kind::Integer, Kind::Text, Kind::Array, Kind::Tagged, Storage::Inline, Storage::ToEnd,
              Storage::Located, Storage::LocatedRelative);
    }
};
struct UseEventType : EventType {
    using T119 = FieldSource;
    USE(c120)(TypeId a0, std::string a1, std::string a2, FieldSource a3)
    {
        [[maybe_unused]] EventType made(std::move(a0), std::move(a1), std::move(a2), std::move(a3));
    }
    USE(f121)(const EventType& self) { [[maybe_unused]] TypeId result = self.id(); }
    USE(f122)(const EventType& self) { [[maybe_unused]] const std::string& result = self.system(); }
    USE(f123)(const EventType& self) { [[maybe_unused]] const std::string& result = self.name(); }
    USE(f124)(const EventType& self, std::string_view a0)
    {
        [[maybe_unused]] bool result = self.matches(std::move(a0));
    }
    USE(f125)(const EventType& self) { [[maybe_unused]] const std::vector<Field>& result = self.fields(); }
    USE(f126)(const EventType& self, std::string_view a0)
    {
        [[maybe_unused]] const Field* result = self.find(std::move(a0));
    }
    USE(f127)(const EventType& self, std::string_view a0)
    {
        [[maybe_unused]] const Field& result = self.field(std::move(a0));
    }
};
struct UseSchema : Schema {
    USE(f128)(Schema& self, TypeId a0, std::string a1, std::string a2, EventType::FieldSource a3)
    {
        self.add(std::move(a0), std::move(a1), std::move(a2), std::move(a3));
    }
    USE(f129)(const Schema& self, TypeId a0) { [[maybe_unused]] bool result = self.has(std::move(a0)); }
    USE(f130)(const Schema& self, TypeId a0)
    {
        [[maybe_unused]] const EventType& result = self.operator[](std::move(a0));
    }
    USE(f131)(const Schema& self, std::string_view a0)
    {
        [[maybe_unused]] const EventType* result = self.find(std::move(a0));
    }
    USE(f132)(const Schema& self)
    {
        [[maybe_unused]] const std::vector<const EventType*>& result = self.types();
    }
};
struct UseStreamInfo : StreamInfo {
    USE(m133)(const StreamInfo& self)
    {
        touch(self.cpu, self.instance, self.chunkCount, self.reportedLoss, self.cutShort);
    }
};
struct UseRecordedTask : RecordedTask {
    USE(m134)(const RecordedTask& self) { touch(self.name, self.process); }
};
struct UseFact : Fact {
    USE(m135)(const Fact& self) { touch(self.name, self.value); }
};
struct UsePairing : Pairing {
    USE(m136)(const Pairing& self) { touch(self.traceId, self.hostId, self.guests); }
};
struct UseRecording : Recording {
    USE(f137)(const Recording& self, StreamId a0, size_t a1, Chunk& a2)
    {
        self.read(std::move(a0), std::move(a1), a2);
    }
    USE(f138)(const Recording& self, const Event& a0, std::string& a1) { self.print(a0, a1); }
    USE(f139)(const Recording& self, uint64_t a0)
    {
        [[maybe_unused]] std::string_view result = self.symbol(std::move(a0));
    }
    USE(m140)(const Recording& self)
    {
        touch(self.format, self.kernel, self.clock, self.clockIsNanoseconds, self.cpuCount, self.facts,
              self.warnings, self.pairing, self.schema, self.switchPrintFormat, self.streams, self.tasks,
              self.countedTypes);
    }
};
USE(k141)()
{
    touch(kMostStreams, kMostCpus);
}
struct UseKernelRecording : KernelRecording {
    USE(f143)(KernelRecording& self, std::string a0, std::string a1)
    {
        self.addFormat(std::move(a0), std::move(a1));
    }
    USE(f144)(KernelRecording& self, std::string_view a0) { self.addPrintkFormats(std::move(a0)); }
    USE(f145)(const KernelRecording& self, TypeId a0)
    {
        [[maybe_unused]] std::string_view result = self.formatText(std::move(a0));
    }
    USE(f146)(const KernelRecording& self)
    {
        [[maybe_unused]] const std::string& result = self.printkFormats();
    }
    USE(f147)(const KernelRecording& self, const Event& a0, std::string& a1) { self.print(a0, a1); }
    USE(f148)(const KernelRecording& self, uint64_t a0)
    {
        [[maybe_unused]] std::string_view result = self.symbol(std::move(a0));
    }
    USE(f149)(const KernelRecording& self) { [[maybe_unused]] const KernelSymbols& result = self.symbols(); }
    USE(f150)(const KernelRecording& self, uint64_t a0)
    {
        [[maybe_unused]] std::string_view result = self.printkString(std::move(a0));
    }
    USE(m151)(const KernelRecording& self) { touch(self.layout, self.kallsyms); }
};
struct UsePrintExpression : PrintExpression {
    USE(f152)(const PrintExpression& self, const Event& a0)
    {
        [[maybe_unused]] uint64_t result = self.number(a0);
    }
    USE(f153)(const PrintExpression& self, const Event& a0, std::string& a1) { self.appendText(a0, a1); }
    USE(f154)(const PrintExpression& self, const Event& a0)
    {
        [[maybe_unused]] Bytes result = self.bytes(a0);
    }
};
USE(f155)(std::string& a0, Bytes a1, std::string_view a2)
{
    tracefin::appendHex(a0, std::move(a1), std::move(a2));
}
struct UseConversion : Conversion {
    USE(m156)(const Conversion& self)
    {
        touch(self.before, self.letter, self.extension, self.size, self.width, self.precision,
              self.widthIsArgument, self.precisionIsArgument, self.leftAligned, self.zeroPadded,
              self.alternate, self.positiveSign);
    }
};
USE(f157)(std::string_view a0, uint32_t a1)
{
    [[maybe_unused]] std::vector<Conversion> result = tracefin::parsePrintf(std::move(a0), std::move(a1));
}
USE(f158)(std::string& a0, const Conversion& a1, uint64_t a2, int a3, int a4)
{
    tracefin::appendNumber(a0, a1, std::move(a2), std::move(a3), std::move(a4));
}
USE(f159)(std::string& a0, size_t a1, const Conversion& a2, int a3, int a4)
{
    tracefin::fitText(a0, std::move(a1), a2, std::move(a3), std::move(a4));
}
struct UseEventPrinter : EventPrinter {
    USE(c160)(const KernelRecording& a0, const EventType& a1, std::string_view a2)
    {
        [[maybe_unused]] EventPrinter made(a0, a1, std::move(a2));
    }
    USE(f161)(const EventPrinter& self, const Event& a0, std::string& a1) { self.print(a0, a1); }
};
USE(f162)(std::string_view a0, const PageLayout& a1)
{
    [[maybe_unused]] std::vector<Field> result = tracefin::parseFields(std::move(a0), a1);
}
struct UsePrintFormat : PrintFormat {
    USE(m163)(const PrintFormat& self) { touch(self.text, self.arguments); }
};
using T164 = AddressOf;
USE(f165)(std::string_view a0, const std::vector<Field>& a1, uint32_t a2, const AddressOf& a3)
{
    [[maybe_unused]] std::optional<PrintFormat> result =
        tracefin::parsePrintFormat(std::move(a0), a1, std::move(a2), a3);
}
USE(f166)(std::string_view a0, uint32_t a1)
{
    [[maybe_unused]] uint32_t result = tracefin::sizeOfType(std::move(a0), std::move(a1));
}
USE(f167)(std::string& a0, std::string_view a1, Bytes a2, bool a3)
{
    tracefin::appendAddress(a0, std::move(a1), std::move(a2), std::move(a3));
}
USE(k168)()
{
    touch(kSoftirqNames);
}
USE(f169)(const Recording& a0)
{
    [[maybe_unused]] std::map<int64_t, std::string_view> result = tracefin::syscallNames(a0);
}
using T170 = TaskState;
struct UseTaskStateCode : TaskStateCode {
    USE(c171)(const Recording& a0) { [[maybe_unused]] TaskStateCode made(a0); }
    USE(f172)(const TaskStateCode& self, int64_t a0)
    {
        [[maybe_unused]] TaskState result = self.decode(std::move(a0));
    }
    USE(f173)(const TaskStateCode& self, int64_t a0, std::string_view a1)
    {
        [[maybe_unused]] TaskState result = self.decode(std::move(a0), std::move(a1));
    }
    USE(f174)(const TaskStateCode& self, int64_t a0)
    {
        [[maybe_unused]] std::string result = self.letters(std::move(a0));
    }
    USE(f175)(std::string_view a0)
    {
        [[maybe_unused]] std::optional<int64_t> result = TaskStateCode::currentValueOf(std::move(a0));
    }
};
USE(f176)(int a0)
{
    [[maybe_unused]] std::string result = tracefin::describePriority(std::move(a0));
}
USE(f177)(int a0)
{
    [[maybe_unused]] bool result = tracefin::isRealTime(std::move(a0));
}
USE(k178)()
{
    touch(TaskState::Runnable, TaskState::Sleeping, TaskState::Uninterruptible, TaskState::Stopped,
          TaskState::Dead, kDefaultPriority);
}
struct UseCounterSeries : CounterSeries {
    struct UseExtent : Extent {
        USE(f179)(const Extent& self) { [[maybe_unused]] bool result = self.empty(); }
        USE(f180)(Extent& self, Extent a0) { self.add(std::move(a0)); }
        USE(m181)(const Extent& self) { touch(self.low, self.high); }
    };
    USE(f182)(CounterSeries& self, Timestamp a0, double a1) { self.append(std::move(a0), std::move(a1)); }
    USE(f183)(const CounterSeries& self) { [[maybe_unused]] size_t result = self.size(); }
    USE(f184)(const CounterSeries& self, size_t a0)
    {
        [[maybe_unused]] Timestamp result = self.time(std::move(a0));
    }
    USE(f185)(const CounterSeries& self, size_t a0)
    {
        [[maybe_unused]] double result = self.value(std::move(a0));
    }
    USE(f186)(const CounterSeries& self, Timestamp a0)
    {
        [[maybe_unused]] size_t result = self.countBefore(std::move(a0));
    }
    USE(f187)(const CounterSeries& self, Timestamp a0)
    {
        [[maybe_unused]] std::optional<double> result = self.valueAt(std::move(a0));
    }
    USE(f188)(const CounterSeries& self, size_t a0, size_t a1)
    {
        [[maybe_unused]] Extent result = self.extent(std::move(a0), std::move(a1));
    }
    USE(f189)(const CounterSeries& self, double a0)
    {
        [[maybe_unused]] std::string result = self.format(std::move(a0));
    }
    USE(m190)(const CounterSeries& self) { touch(self.name, self.unit); }
};
struct UseSpan : Span {
    USE(f191)(const Span& self) { [[maybe_unused]] Timestamp result = self.end(); }
    USE(f192)(const Span& self) { [[maybe_unused]] TimeRange result = self.range(); }
    USE(f193)(const Span& self, const Span& a0) { [[maybe_unused]] bool result = self.operator==(a0); }
    USE(m194)(const Span& self) { touch(self.start, self.duration, self.label, self.detail); }
};
struct UseSpanList : SpanList {
    struct UseSummary : Summary {
        USE(m195)(const Summary& self) { touch(self.range, self.busy, self.longest, self.label); }
    };
    USE(f196)(SpanList& self, Arena& a0, const Span& a1) { self.append(a0, a1); }
    USE(f197)(SpanList& self, Arena& a0) { self.seal(a0); }
    USE(f198)(const SpanList& self) { [[maybe_unused]] size_t result = self.size(); }
    USE(f199)(const SpanList& self) { [[maybe_unused]] bool result = self.empty(); }
    USE(f200)(const SpanList& self, TimeRange a0, Duration a1,
              const std::function<void(std::span<const Span>)>& a2,
              const std::function<void(const Summary&)>& a3)
    {
        self.sketch(std::move(a0), std::move(a1), a2, a3);
    }
    USE(f201)(const SpanList& self, Timestamp a0)
    {
        [[maybe_unused]] std::optional<Span> result = self.at(std::move(a0));
    }
    USE(f202)(const SpanList& self, Timestamp a0)
    {
        [[maybe_unused]] std::optional<Span> result = self.before(std::move(a0));
    }
    USE(f203)(const SpanList& self, Timestamp a0)
    {
        [[maybe_unused]] std::optional<Span> result = self.from(std::move(a0));
    }
    using T204 = Unpacked;
    USE(f205)(const SpanList& self) { [[maybe_unused]] size_t result = self.pageCount(); }
    USE(f206)(const SpanList& self, Timestamp a0)
    {
        [[maybe_unused]] size_t result = self.pageFrom(std::move(a0));
    }
    USE(f207)(const SpanList& self, size_t a0, Unpacked& a1)
    {
        [[maybe_unused]] std::span<const Span> result = self.unpack(std::move(a0), a1);
    }
    USE(k208)() { touch(kPageSize); }
};
struct UsePlace : Place {
    USE(f209)(const Place& self, const Place& a0) { [[maybe_unused]] bool result = self.operator==(a0); }
    USE(m210)(const Place& self) { touch(self.range, self.thread, self.cpu, self.lane); }
};
struct UseLink : Link {
    USE(m211)(const Link& self) { touch(self.from, self.to); }
};
struct UseByteDump : ByteDump {
    USE(m212)(const ByteDump& self) { touch(self.name, self.bytes, self.marked, self.note); }
};
struct UseDetails : Details {
    USE(m213)(const Details& self)
    {
        touch(self.title, self.facts, self.dumps, self.links, self.cause, self.previous, self.next,
              self.subject);
    }
};
using T214 = Ink;
struct UseLook : Look {
    USE(m215)(const Look& self) { touch(self.ink, self.key); }
};
struct UseSpanLegend : SpanLegend {
    USE(f216)(const SpanLegend& self, uint32_t a0)
    {
        [[maybe_unused]] Look result = self.look(std::move(a0));
    }
    USE(f217)(const SpanLegend& self, const Span& a0)
    {
        [[maybe_unused]] std::string result = self.caption(a0);
    }
    USE(f218)(const SpanLegend& self, const Span& a0) { [[maybe_unused]] Details result = self.details(a0); }
};
struct UseSpanLayer : SpanLayer {
    USE(m219)(const SpanLayer& self) { touch(self.spans, self.legend, self.depth); }
};
struct UseLane : Lane {
    USE(m220)(const Lane& self)
    {
        touch(self.id, self.title, self.group, self.parent, self.cpu, self.thread, self.shownAtFirst,
              self.hasTicks, self.layers, self.counters, self.baseline, self.baselineLegend);
    }
};
USE(f221)(Cpu a0)
{
    [[maybe_unused]] std::string result = tracefin::cpuLaneId(std::move(a0));
}
USE(k222)()
{
    touch(Ink::Task, Ink::Keyed, Ink::Runnable, Ink::Preempted, Ink::Blocked, Ink::Stopped, Ink::Unknown,
          Ink::HardIrq, Ink::SoftIrq, Ink::Alarm, kThreadLaneId);
}
struct UseScope : Scope {
    USE(f223)(const Scope& self, Cpu a0) { [[maybe_unused]] bool result = self.has(std::move(a0)); }
    USE(f224)(const Scope& self, ThreadId a0) { [[maybe_unused]] bool result = self.has(std::move(a0)); }
    USE(f225)(const Scope& self, const Place& a0) { [[maybe_unused]] bool result = self.has(a0); }
    USE(f226)(const Scope& self, const Scope& a0) { [[maybe_unused]] bool result = self.operator==(a0); }
    USE(m227)(const Scope& self) { touch(self.range, self.cpus, self.threads); }
};
struct UseColumn : Column {
    using T228 = Kind;
    USE(m229)(const Column& self) { touch(self.name, self.title, self.kind); }
    USE(k230)() { touch(Kind::Count, Kind::Id, Kind::Real, Kind::Text, Kind::Time, Kind::Length); }
};
struct UseTableInfo : TableInfo {
    USE(m231)(const TableInfo& self) { touch(self.name, self.title, self.description, self.columns); }
};
struct UseTableRow : TableRow {
    USE(m232)(const TableRow& self) { touch(self.cells, self.place); }
};
struct UseSample : Sample {
    USE(m233)(const Sample& self) { touch(self.range, self.thread, self.cpu); }
};
struct UseTableSource : TableSource {
    using T234 = RowSink;
    using T235 = SampleSink;
    USE(m236)(const TableSource& self) { touch(self.rows, self.samples); }
};
USE(f237)()
{
    [[maybe_unused]] TableInfo result = tracefin::countersTable();
}
USE(f238)(const std::vector<Lane>& a0)
{
    [[maybe_unused]] TableSource result = tracefin::counterRows(a0);
}
struct UseFinding : Finding {
    USE(m239)(const Finding& self)
    {
        touch(self.kind, self.place, self.title, self.summary, self.importance, self.count);
    }
};
struct UseCulprit : Culprit {
    USE(m240)(const Culprit& self)
    {
        touch(self.kind, self.name, self.time, self.thread, self.priority, self.look);
    }
};
struct UseExplanation : Explanation {
    USE(m241)(const Explanation& self)
    {
        touch(self.kind, self.place, self.summary, self.culprits, self.chain, self.advice, self.crossesLoss);
    }
};
struct UseExplainer : Explainer {
    USE(f242)(const Explainer& self, const Scope& a0)
    {
        [[maybe_unused]] std::optional<Explanation> result = self.worstDelay(a0);
    }
    USE(f243)(const Explainer& self, const Scope& a0, Timestamp a1)
    {
        [[maybe_unused]] std::optional<Explanation> result = self.delayAt(a0, std::move(a1));
    }
    USE(f244)(const Explainer& self, const Place& a0)
    {
        [[maybe_unused]] std::optional<Explanation> result = self.explain(a0);
    }
};
struct UseThread : Thread {
    struct UseName : Name {
        USE(m245)(const Name& self) { touch(self.since, self.text); }
    };
    USE(f246)(const Thread& self) { [[maybe_unused]] std::string_view result = self.name(); }
    USE(f247)(const Thread& self, Timestamp a0)
    {
        [[maybe_unused]] std::string_view result = self.nameAt(std::move(a0));
    }
    USE(f248)(const Thread& self) { [[maybe_unused]] std::string result = self.label(); }
    USE(f249)(const Thread& self, Timestamp a0)
    {
        [[maybe_unused]] std::string result = self.label(std::move(a0));
    }
    USE(m250)(const Thread& self)
    {
        touch(self.pid, self.process, self.life, self.names, self.idleOf, self.tookOverPid);
    }
};
struct UseThreadTable : ThreadTable {
    USE(f251)(ThreadTable& self, Thread a0) { [[maybe_unused]] ThreadId result = self.add(std::move(a0)); }
    USE(f252)(const ThreadTable& self) { [[maybe_unused]] size_t result = self.size(); }
    USE(f253)(const ThreadTable& self, ThreadId a0)
    {
        [[maybe_unused]] const Thread& result = self.operator[](std::move(a0));
    }
    USE(f254)(ThreadTable& self, ThreadId a0)
    {
        [[maybe_unused]] Thread& result = self.operator[](std::move(a0));
    }
    USE(f255)(const ThreadTable& self) { [[maybe_unused]] std::vector<ThreadId> result = self.ids(); }
    USE(f256)(const ThreadTable& self, Pid a0)
    {
        [[maybe_unused]] const std::vector<ThreadId>& result = self.withPid(std::move(a0));
    }
    USE(f257)(const ThreadTable& self, Pid a0, Timestamp a1)
    {
        [[maybe_unused]] std::optional<ThreadId> result = self.find(std::move(a0), std::move(a1));
    }
    USE(f258)(const ThreadTable& self, Pid a0, Timestamp a1, std::optional<Cpu> a2)
    {
        [[maybe_unused]] std::optional<ThreadId> result =
            self.find(std::move(a0), std::move(a1), std::move(a2));
    }
    USE(f259)(const ThreadTable& self, ThreadId a0)
    {
        [[maybe_unused]] TimeRange result = self.tenure(std::move(a0));
    }
    USE(f260)(const ThreadTable& self, const std::string& a0)
    {
        [[maybe_unused]] std::vector<ThreadId> result = self.matching(a0);
    }
};
struct UseBlock : Block {
    USE(f261)(const Block& self) { [[maybe_unused]] size_t result = self.size(); }
    USE(f262)(const Block& self, size_t a0) { [[maybe_unused]] Timestamp result = self.time(std::move(a0)); }
    USE(f263)(const Block& self, size_t a0) { [[maybe_unused]] TypeId result = self.type(std::move(a0)); }
    USE(f264)(const Block& self, size_t a0) { [[maybe_unused]] Pid result = self.pid(std::move(a0)); }
    USE(f265)(const Block& self, size_t a0) { [[maybe_unused]] Pid result = self.namedPid(std::move(a0)); }
    USE(f266)(const Block& self, size_t a0) { [[maybe_unused]] uint16_t result = self.tie(std::move(a0)); }
    USE(f267)(const Block& self) { [[maybe_unused]] std::span<const TypeId> result = self.types(); }
    USE(f268)(const Block& self) { [[maybe_unused]] std::span<const Pid> result = self.pids(); }
    USE(f269)(const Block& self, Timestamp a0)
    {
        [[maybe_unused]] size_t result = self.countBefore(std::move(a0));
    }
    USE(m270)(const Block& self)
    {
        touch(self.first, self.last, self.position, self.chunk, self.indexInChunk);
    }
    USE(k271)() { touch(kMostEvents); }
};
struct UseStream : Stream {
    USE(f272)(const Stream& self) { [[maybe_unused]] int64_t result = self.size(); }
    USE(f273)(const Stream& self, Timestamp a0)
    {
        [[maybe_unused]] size_t result = self.blockFrom(std::move(a0));
    }
    USE(f274)(const Stream& self, int64_t a0)
    {
        [[maybe_unused]] size_t result = self.blockOf(std::move(a0));
    }
    USE(m275)(const Stream& self) { touch(self.blocks, self.gaps); }
};
using T276 = EventHandle;
struct UseTrace : Trace {
    USE(c277)(std::shared_ptr<const Recording> a0) { [[maybe_unused]] Trace made(std::move(a0)); }
    USE(f278)(const Trace& self) { [[maybe_unused]] const Recording& result = self.recording(); }
    USE(f279)(const Trace& self) { [[maybe_unused]] const Schema& result = self.schema(); }
    USE(f280)(const Trace& self) { [[maybe_unused]] const std::vector<Stream>& result = self.streams(); }
    USE(f281)(const Trace& self, StreamId a0)
    {
        [[maybe_unused]] std::optional<Cpu> result = self.cpuOf(std::move(a0));
    }
    USE(f282)(const Trace& self) { [[maybe_unused]] std::vector<Cpu> result = self.cpus(); }
    USE(f283)(const Trace& self) { [[maybe_unused]] int64_t result = self.busyCpuCount(); }
    USE(f284)(const Trace& self) { [[maybe_unused]] TimeRange result = self.range(); }
    USE(f285)(const Trace& self) { [[maybe_unused]] int64_t result = self.eventCount(); }
    USE(f286)(const Trace& self) { [[maybe_unused]] int64_t result = self.lostEventCount(); }
    USE(f287)(const Trace& self)
    {
        [[maybe_unused]] const std::map<TypeId, int64_t>& result = self.typeCounts();
    }
    USE(f288)(const Trace& self, std::string_view a0)
    {
        [[maybe_unused]] bool result = self.has(std::move(a0));
    }
    USE(f289)(const Trace& self) { [[maybe_unused]] const std::vector<Pid>& result = self.pids(); }
    USE(f290)(const Trace& self)
    {
        [[maybe_unused]] const std::vector<std::string>& result = self.warnings();
    }
    USE(f291)(const Trace& self, StreamId a0, const Block& a1, size_t a2)
    {
        [[maybe_unused]] EventHandle result = self.event(std::move(a0), a1, std::move(a2));
    }
    USE(f292)(const Chunk& a0, StreamId a1, const Block& a2, size_t a3)
    {
        [[maybe_unused]] Event result = Trace::eventIn(a0, std::move(a1), a2, std::move(a3));
    }
};
struct UseResults : Results {
    USE(m293)(const Results& self)
    {
        touch(self.lanes, self.threadLanes, self.threadsShownAtFirst, self.tables, self.findings,
              self.explainer, self.warnings, self.shared);
    }
};
struct UseSubscription : Subscription {
    using T294 = Order;
    USE(m295)(const Subscription& self) { touch(self.types, self.order, self.dropsRepeats, self.sideTypes); }
    USE(k296)() { touch(Order::Stream, Order::Global, Order::Apart); }
};
struct UseAnalysis : Analysis {
    USE(f297)(const Analysis& self) { [[maybe_unused]] Subscription result = self.subscription(); }
    USE(f298)(Analysis& self, Timestamp a0) { self.begin(std::move(a0)); }
    USE(f299)(Analysis& self, std::span<const Event* const> a0) { self.consume(std::move(a0)); }
    USE(f300)(Analysis& self, const Trace& a0)
    {
        [[maybe_unused]] std::optional<ThreadTable> result = self.takeThreads(a0);
    }
    USE(f301)(Analysis& self, const Document& a0) { [[maybe_unused]] Results result = self.finish(a0); }
};
struct UsePlugin : Plugin {
    USE(m302)(const Plugin& self)
    {
        touch(self.name, self.description, self.needs, self.tables, self.runsDuringLoad,
              self.runsDuringLoadOf, self.start);
    }
};
struct UseDocument : Document {
    USE(c303)(std::string a0, std::shared_ptr<const Recording> a1, std::vector<Plugin> a2, Progress& a3)
    {
        [[maybe_unused]] Document made(std::move(a0), std::move(a1), std::move(a2), a3);
    }
    USE(c304)(std::string a0, std::shared_ptr<const Recording> a1, std::vector<Plugin> a2, Progress& a3,
              const Portion* a4)
    {
        [[maybe_unused]] Document made(std::move(a0), std::move(a1), std::move(a2), a3, std::move(a4));
    }
    USE(f305)(const Document& self) { [[maybe_unused]] const std::string& result = self.path(); }
    USE(f306)(const Document& self) { [[maybe_unused]] const Trace& result = self.trace(); }
    USE(f307)(const Document& self) { [[maybe_unused]] const ThreadTable& result = self.threads(); }
    USE(f308)(const Document& self, Pid a0, Timestamp a1)
    {
        [[maybe_unused]] std::string_view result = self.taskName(std::move(a0), std::move(a1));
    }
    USE(f309)(const Document& self) { [[maybe_unused]] std::vector<std::string> result = self.warnings(); }
    USE(f310)(Document& self, Progress& a0) { self.analyse(a0); }
    USE(f311)(Document& self, std::string_view a0, Progress& a1) { self.analyseFor(std::move(a0), a1); }
    USE(f312)(const Document& self) { [[maybe_unused]] std::vector<Plugin> result = self.plugins(); }
    USE(f313)(Document& self, Plugin a0) { self.addPlugin(std::move(a0)); }
    USE(f314)(Document& self, std::string_view a0, bool a1) { self.setEnabled(std::move(a0), std::move(a1)); }
    USE(f315)(const Document& self, std::string_view a0)
    {
        [[maybe_unused]] bool result = self.isEnabled(std::move(a0));
    }
    USE(f316)(const Document& self) { [[maybe_unused]] std::vector<Lane> result = self.lanes(); }
    USE(f317)(const Document& self, ThreadId a0)
    {
        [[maybe_unused]] std::vector<Lane> result = self.threadLanes(std::move(a0));
    }
    USE(f318)(const Document& self)
    {
        [[maybe_unused]] std::vector<ThreadId> result = self.threadsShownAtFirst();
    }
    USE(f319)(const Document& self, const std::string& a0)
    {
        [[maybe_unused]] std::optional<TableSource> result = self.table(a0);
    }
    USE(f320)(const Document& self, const Scope& a0)
    {
        [[maybe_unused]] std::vector<Finding> result = self.findings(a0);
    }
    USE(f321)(const Document& self)
    {
        [[maybe_unused]] std::shared_ptr<const Explainer> result = self.explainer();
    }
};
USE(f322)(const std::vector<Plugin>& a0)
{
    [[maybe_unused]] std::vector<TableInfo> result = tracefin::tablesOf(a0);
}
struct UsePluginEntry : PluginEntry {
    USE(m323)(const PluginEntry& self) { touch(self.apiVersion, self.layout, self.describe); }
};
USE(k324)()
{
    touch(kPluginApiVersion, kPluginLayout);
}
struct UseNote : Note {
    USE(f325)(Note& self, const Event& a0) { self.headFrom(a0); }
    USE(m326)(const Note& self)
    {
        touch(self.time, self.stream, self.tie, self.type, self.kind, self.detail, self.body);
    }
};
USE(f327)(const Note& a0)
{
    [[maybe_unused]] const Event& result = tracefin::eventOf(a0);
}
struct UseDictation : Dictation {
    USE(f328)(const Dictation& self, const Event& a0, Note& a1) { self.keepWhole(a0, a1); }
    USE(m329)(const Dictation& self) { touch(self.events, self.notes, self.keepsEvents); }
};
USE(f330)(const Field& a0, uint32_t a1)
{
    [[maybe_unused]] uint32_t result = tracefin::plainEnd(a0, std::move(a1));
}
struct UseNoteTaker : NoteTaker {
    USE(f331)(NoteTaker& self, const Dictation& a0) { self.take(a0); }
};
struct UseNoteAnalysis : NoteAnalysis {
    USE(f332)(NoteAnalysis& self)
    {
        [[maybe_unused]] std::unique_ptr<NoteTaker> result = self.makeNoteTaker();
    }
    USE(f333)(NoteAnalysis& self, std::span<const Note> a0) { self.follow(std::move(a0)); }
    USE(f334)(NoteAnalysis& self) { self.setAside(); }
    USE(f335)(NoteAnalysis& self) { self.catchUp(); }
};
USE(k336)()
{
    touch(kWholeEvent);
}
USE(f337)(const std::string& a0, const std::function<void(const std::string&)>& a1)
{
    [[maybe_unused]] Plugin result = tracefin::loadSharedObject(a0, a1);
}
struct UseSpiProtocol : SpiProtocol {
    using T338 = Kind;
    USE(m339)(const SpiProtocol& self)
    {
        touch(self.device, self.title, self.kind, self.commandBytes, self.directionBit, self.setMeansRead,
              self.addressBits, self.addressShift, self.dummyBytes, self.valueBytes, self.littleEndian,
              self.addressStep, self.registers);
    }
    USE(k340)() { touch(Kind::Registers, Kind::Nor, Kind::None); }
};
using T341 = SpiProtocols;
USE(k342)()
{
    touch(kSpiProtocolsPlugin);
}
USE(f343)(std::vector<Column> a0)
{
    [[maybe_unused]] std::vector<Column> result = tracefin::withTaskColumns(std::move(a0));
}
USE(f344)(std::initializer_list<Value> a0, Place a1, const ThreadTable& a2)
{
    [[maybe_unused]] TableRow result = tracefin::rowWithTask(std::move(a0), std::move(a1), a2);
}
struct UseSpanStack : SpanStack {
    USE(c345)() { [[maybe_unused]] SpanStack made{}; }
    USE(c346)(size_t a0) { [[maybe_unused]] SpanStack made(std::move(a0)); }
    USE(f347)(SpanStack& self, Arena& a0, const Span& a1) { self.add(a0, a1); }
    USE(f348)(SpanStack& self, Arena& a0) { self.seal(a0); }
    USE(f349)(const SpanStack& self, TimeRange a0, const std::function<void(const Span&)>& a1)
    {
        self.forEach(std::move(a0), a1);
    }
    USE(f350)(const SpanStack& self, Lane& a0, const std::shared_ptr<const void>& a1,
              const std::shared_ptr<const SpanLegend>& a2)
    {
        self.addTo(a0, a1, a2);
    }
};
} // namespace tracefin::released

namespace tracefin::irq::released {
using T351 = Kind;
struct UseSource : Source {
    USE(f352)(const Source& self) { [[maybe_unused]] std::string result = self.label(); }
    USE(f353)(const Source& self) { [[maybe_unused]] Look result = self.look(); }
    USE(f354)(const Source& self, const Source& a0)
    {
        [[maybe_unused]] std::strong_ordering result = self.operator<=>(a0);
    }
    USE(m355)(const Source& self) { touch(self.kind, self.name, self.number); }
};
struct UseInterrupts : Interrupts {
    USE(f356)(const Span& a0) { [[maybe_unused]] size_t result = Interrupts::sourceOf(a0); }
    USE(f357)(const Span& a0) { [[maybe_unused]] bool result = Interrupts::isSuspended(a0); }
    struct UseOnCpu : OnCpu {
        USE(m358)(const OnCpu& self) { touch(self.byDepth, self.raises); }
    };
    USE(f359)(const Interrupts& self, Cpu a0, Timestamp a1, bool a2)
    {
        [[maybe_unused]] const Source* result = self.sourceAt(std::move(a0), std::move(a1), std::move(a2));
    }
    USE(m360)(const Interrupts& self) { touch(self.arena, self.sources, self.cpus); }
};
USE(f361)(Cpu a0)
{
    [[maybe_unused]] std::string result = tracefin::irq::laneId(std::move(a0));
}
USE(k362)()
{
    touch(Kind::Softirq, Kind::Irq, Kind::Vector, Kind::Ipi, Kind::Nmi);
}
} // namespace tracefin::irq::released

namespace tracefin::sched::released {
using T363 = State;
USE(f364)(State a0)
{
    [[maybe_unused]] std::string_view result = tracefin::sched::nameOf(std::move(a0));
}
struct UseWaker : Waker {
    using T365 = Context;
    USE(f366)(const Waker& self) { [[maybe_unused]] uint32_t result = self.packed(); }
    USE(f367)(uint32_t a0) { [[maybe_unused]] Waker result = Waker::unpacked(std::move(a0)); }
    USE(m368)(const Waker& self) { touch(self.thread, self.context); }
    USE(k369)() { touch(Context::Task, Context::HardIrq, Context::SoftIrq); }
};
struct UsePhase : Phase {
    USE(f370)(const Phase& self) { [[maybe_unused]] bool result = self.isRunnable(); }
    USE(f371)(const Phase& self) { [[maybe_unused]] Span result = self.packed(); }
    USE(f372)(const Span& a0) { [[maybe_unused]] Phase result = Phase::unpacked(a0); }
    USE(m373)(const Phase& self)
    {
        touch(self.range, self.state, self.cpu, self.crossesLoss, self.isOpen, self.waker);
    }
};
struct UseHistory : History {
    struct UsePriority : Priority {
        USE(m374)(const Priority& self) { touch(self.since, self.value, self.isBoost); }
    };
    struct UseMove : Move {
        USE(m375)(const Move& self) { touch(self.time, self.from); }
    };
    struct UseFutexWait : FutexWait {
        USE(m376)(const FutexWait& self) { touch(self.since, self.isLock); }
    };
    USE(f377)(const History& self, Timestamp a0)
    {
        [[maybe_unused]] Priority result = self.priorityAt(std::move(a0));
    }
    USE(m378)(const History& self)
    {
        touch(self.runs, self.waits, self.known, self.priorities, self.moves, self.futexWaits, self.parent,
              self.exit);
    }
    USE(k379)() { touch(kFoundRunning); }
};
struct UseSchedule : Schedule {
    USE(f380)(const Schedule& self, ThreadId a0)
    {
        [[maybe_unused]] const History& result = self.of(std::move(a0));
    }
    USE(f381)(const Schedule& self, Cpu a0)
    {
        [[maybe_unused]] const SpanList* result = self.of(std::move(a0));
    }
    USE(f382)(const Schedule& self, ThreadId a0, Timestamp a1)
    {
        [[maybe_unused]] Phase result = self.phaseAt(std::move(a0), std::move(a1));
    }
    USE(f383)(const Schedule& self, ThreadId a0, Timestamp a1)
    {
        [[maybe_unused]] std::optional<Phase> result = self.wakeupAt(std::move(a0), std::move(a1));
    }
    USE(f384)(const Schedule& self, ThreadId a0, const Phase& a1)
    {
        [[maybe_unused]] std::vector<std::pair<Cpu, TimeRange>> result = self.queuesDuring(std::move(a0), a1);
    }
    USE(f385)(const Schedule& self, ThreadId a0, const Scope& a1, const std::function<void(const Phase&)>& a2)
    {
        self.forEachDelay(std::move(a0), a1, a2);
    }
    USE(f386)(const Schedule& self, const Scope& a0)
    {
        [[maybe_unused]] std::vector<ThreadId> result = self.threadsIn(a0);
    }
    USE(m387)(const Schedule& self)
    {
        touch(self.arena, self.cpus, self.threads, self.range, self.hasWakeups, self.hasFutexCalls);
    }
    USE(k388)() { touch(kUnknownRunner); }
};
USE(k389)()
{
    touch(State::Woken, State::Preempted, State::Uninterruptible, State::Stopped, State::Unknown,
          State::Running, State::Sleeping, State::Absent);
}
} // namespace tracefin::sched::released

namespace tracefin::spi::released {
struct UseActor : Actor {
    USE(m390)(const Actor& self) { touch(self.pid, self.cpu); }
};
using T391 = Outcome;
using T392 = Framing;
struct UseTransfer : Transfer {
    USE(f393)(const Transfer& self) { [[maybe_unused]] Timestamp result = self.time(); }
    USE(m394)(const Transfer& self)
    {
        touch(self.range, self.tx, self.rx, self.length, self.message, self.actor, self.outcome, self.framing,
              self.receives);
    }
};
struct UseMessage : Message {
    USE(f395)(const Message& self) { [[maybe_unused]] Timestamp result = self.time(); }
    USE(f396)(const Message& self) { [[maybe_unused]] std::optional<TimeRange> result = self.wait(); }
    USE(f397)(const Message& self) { [[maybe_unused]] std::optional<TimeRange> result = self.run(); }
    USE(m398)(const Message& self)
    {
        touch(self.submitted, self.started, self.done, self.submitter, self.worker, self.asked, self.moved,
              self.firstTransfer, self.transferCount, self.crossesLoss);
    }
};
struct UseSetup : Setup {
    USE(m399)(const Setup& self) { touch(self.time, self.text); }
};
struct UseDevice : Device {
    USE(m400)(const Device& self)
    {
        touch(self.bus, self.name, self.transfers, self.messages, self.selections, self.setups);
    }
};
struct UseTraffic : Traffic {
    USE(m401)(const Traffic& self) { touch(self.arena, self.devices, self.busy); }
};
USE(k402)()
{
    touch(Outcome::Complete, Outcome::NeverEnded, Outcome::NoStart, Outcome::EndUnseen, Outcome::CrossesLoss,
          Framing::Opens, Framing::Continues, Framing::Unknown, kNone);
}
} // namespace tracefin::spi::released

using namespace tracefin;

// The templates.
USE(templates)(const Document& document, const SpanList& spans, const Dictation& batch, Note& note,
               const spi::Device& device)
{
    touch(document.shared<sched::Schedule>(), raw(Pid{}), slot(Cpu{}), load<uint32_t>(&note),
          spi::indicesIn(device.transfers, {}));
    store(&note, 1);
    spans.forEach({}, [](const Span&) {});
    batch.forEach([](const Event&, Note&) {});
    note.write(1, note.as<int>());
    const Result<int> result = attempt("", [] { return 1; });
    std::vector<int> numbers;
    reserveOnHugePages(numbers, 1);
    Interner<int> interner;
    touch(interner[interner.idOf(1)], interner.size(), RawVector<int>(), Sixteen("").equalTo('a'), result);
}

// Aggregates keep the order of their members.
USE(aggregates)(std::shared_ptr<const SpanList> spans, std::shared_ptr<const SpanLegend> legend)
{
    touch(Column{"a", "A", Column::Count}, TableInfo{"a", "A", "a row", {}}, SpanLayer{spans, legend, 1},
          Place{TimeRange{kDawn, kDusk}, ThreadId{}, Cpu{}, "lane"}, Span{Timestamp{}, 1ns, 1, 2},
          Finding{"kind", Place{}, "title", "summary", 1.0, 1},
          Culprit{"task", "name", 1ns, ThreadId{}, "FIFO 1", Look{}},
          Explanation{"kind", Place{}, "summary", {}, {}, "advice", false}, Fact{"name", "value"},
          Subscription{{}, Subscription::Order::Apart, true, {}}, irq::Source{irq::Kind::Irq, "name", 1},
          Plugin{"name", "description", {}, {}, false, "format", nullptr});
}

static Plugin describe()
{
    struct Nothing final : Analysis {
        Results finish(const Document&) override { return {}; }
    };
    return {.name = "every_function",
            .tables = {{"every_function", "", "nothing", {{"none", "None"}}}},
            .start = [](const Recording&) { return std::make_unique<Nothing>(); }};
}

TRACEFIN_PLUGIN(describe)
