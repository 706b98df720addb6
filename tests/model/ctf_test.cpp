// LTTng's traces, written here with the names and fields that lttng-modules declares.

#include "model/base/text.h"
#include "tests/model/text/listing.h"

#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <variant>

namespace tracefin::testing {
namespace {

/// One CPU's stream, in which every field is a 64-bit number or a string.
class CtfTrace {
public:
    using Fields = std::vector<std::pair<std::string, std::variant<int64_t, std::string>>>;

    void add(int64_t microseconds, const std::string& name, const Fields& fields = {})
    {
        const auto [entry, isNew] = m_ids.try_emplace(name, std::ssize(m_ids));
        m_time = 1000 * microseconds;
        m_events += word(entry->second) + word(m_time);
        std::string declarations;
        for (const auto& [field, value] : fields) {
            const auto* text = std::get_if<std::string>(&value);
            m_events += text ? *text + '\0' : word(std::get<int64_t>(value));
            declarations += fmt::format("{} _{}; ", text ? "string" : "s64", field);
        }
        if (isNew)
            m_types += fmt::format("event {{ name = \"{}\"; id = {}; fields := struct {{ {} }}; }};\n", name,
                                   entry->second, declarations);
    }
    void switchTasks(int64_t time, int64_t from, int64_t state, int64_t to)
    {
        add(time, "sched_switch",
            {{"prev_comm", fmt::format("task{}", from)},
             {"prev_tid", from},
             {"prev_prio", 20},
             {"prev_state", state},
             {"next_comm", fmt::format("task{}", to)},
             {"next_tid", to},
             {"next_prio", 20}});
    }
    void endPacket(int64_t discardedSoFar = 0)
    {
        const auto bits = 8 * (std::ssize(m_events) + 52);
        m_stream += "\xc1\x1f\xfc\xc1" + word(std::exchange(m_start, m_time)) + word(m_time) + word(bits) +
                    word(bits) + word(discardedSoFar) + word(1) + std::exchange(m_events, {});
    }

    /// Returns the session's folder.
    std::string write(const std::string& session, const std::string& domain = "kernel")
    {
        if (!m_events.empty())
            endPacket();
        const std::string folder = session + '/' + domain;
        std::filesystem::create_directories(scratchFile(folder));
        writeScratch(folder + "/channel0_1", m_stream);
        writeScratch(folder + "/metadata",
                     "/* CTF 1.8 */\n"
                     "typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
                     "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
                     "trace { major = 1; minor = 8; byte_order = le; packet.header := struct { integer { "
                     "size = 32; } magic; }; };\n"
                     "clock { name = \"monotonic\"; freq = 1000000000; absolute = true; };\n"
                     "typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; "
                     "} := ts;\n"
                     "stream { event.header := struct { u64 id; ts timestamp; }; packet.context := struct { "
                     "ts timestamp_begin;\n"
                     "    ts timestamp_end; u64 content_size; u64 packet_size; u64 events_discarded; u64 "
                     "cpu_id; }; };\n"
                     "env { kernel_release = \"4.15.0\"; domain = \"" +
                         domain + "\"; };\n" + m_types);
        return scratchFile(session);
    }

private:
    static std::string word(int64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

    std::map<std::string, int64_t> m_ids;
    std::string m_types;
    std::string m_events;
    std::string m_stream;
    int64_t m_start = 0;
    int64_t m_time = 0;
};

class CtfTest : public QObject {
    Q_OBJECT

private slots:
    void givesEventsTheKernelsNames()
    {
        CtfTrace trace;
        trace.add(10, "syscall_entry_read", {{"fd", 3}});
        trace.add(11, "block_rq_issue",
                  {{"dev", 8 << 20}, {"sector", 64}, {"nr_sector", 8}, {"tid", 5}, {"rwbs", 1 | 32}});
        trace.switchTasks(12, 5, 2, 6);
        trace.add(100, "irq_handler_entry", {{"irq", 24}, {"name", "ahci"}});
        trace.add(110, "irq_handler_exit", {{"irq", 24}, {"ret", 1}});
        trace.add(111, "irq_softirq_entry", {{"vec", 4}});
        trace.add(112, "block_rq_complete",
                  {{"dev", 8 << 20}, {"sector", 64}, {"nr_sector", 8}, {"error", 0}, {"rwbs", 1 | 32}});
        trace.add(113, "sched_waking", {{"comm", "task5"}, {"tid", 5}, {"prio", -81}, {"target_cpu", 1}});
        trace.add(120, "irq_softirq_exit", {{"vec", 4}});
        trace.add(130, "x86_irq_vectors_local_timer_entry", {{"vector", 236}});
        trace.add(131, "timer_hrtimer_expire_entry", {{"hrtimer", 1}, {"now", 131'000}, {"function", 2}});
        trace.add(133, "timer_hrtimer_expire_exit", {{"hrtimer", 1}});
        trace.add(135, "x86_irq_vectors_local_timer_exit", {{"vector", 236}});
        trace.switchTasks(200, 6, 4096, 5);
        trace.add(210, "syscall_exit_read", {{"ret", 9}});
        trace.switchTasks(300, 5, 1, 6);
        CtfTrace user;
        user.add(205, "app:tick", {{"level", 3}});
        user.write("names", "ust");

        const auto document = openDocument(trace.write("names"));
        const auto list = listOf(document);
        std::string heads;
        for (const Listed& event : list)
            heads += fmt::format("{}:{}{} ", event.name, event.pid, event.flags[2]);
        QCOMPARE(
            heads,
            "sys_enter_read:5. block_rq_issue:5. sched_switch:5. irq_handler_entry:6h irq_handler_exit:6h "
            "softirq_entry:6s block_rq_complete:6s sched_waking:6s softirq_exit:6s local_timer_entry:6h "
            "hrtimer_expire_entry:6h hrtimer_expire_exit:6h local_timer_exit:6h sched_switch:6. tick:5. "
            "sys_exit_read:5. sched_switch:5. ");
        QCOMPARE(list[1].fields.text("rwbs"), "WS");
        QCOMPARE(list[7].summary(), "sched_waking comm=task5 pid=5 prio=19 target_cpu=1");

        const Cells wakeup = rowsOf(*document, "wakeups").at(0);
        QCOMPARE(wakeup.number("latency_ns"), 87'000);
        QCOMPARE(wakeup.text("waker_kind"), "softirq");
        const auto tasks = rowsOf(*document, "tasks");
        QCOMPARE(rowWhere(tasks, "comm", "task5").number("blocked_ns"), 101'000);
        QCOMPARE(rowWhere(tasks, "comm", "task6").number("runnable_ns"), 100'000);
        QCOMPARE(rowsOf(*document, "irqs").size(), 3U);
        QCOMPARE(listOf(openDocument(scratchFile("names/kernel/metadata"))).size(), list.size() - 1);
    }

    void discardedEventsAreAGap()
    {
        CtfTrace trace;
        trace.switchTasks(10, 5, 1, 6);
        trace.endPacket();
        trace.switchTasks(20, 6, 1, 7);
        trace.endPacket(40);
        trace.add(900, "syscall_entry_read", {{"fd", 3}});
        trace.switchTasks(910, 8, 1, 5);
        trace.endPacket(40);
        const auto document = openDocument(trace.write("loss"));
        QCOMPARE(document->trace().lostEventCount(), 40);
        QVERIFY(document->trace().streams().at(1).gaps.at(0).range ==
                TimeRange(timestamp(20'000), timestamp(900'000)));
        QCOMPARE(listOf(document).at(2).pid, 8);
    }

    void survivesDamage()
    {
        CtfTrace trace;
        for (int64_t time = 1; time <= 300; ++time) {
            trace.switchTasks(time, 5 + time % 2, 1, 6 - time % 2);
            if (time % 50 == 0)
                trace.endPacket();
        }
        const std::string folder = trace.write("damage");
        const std::string stream = readFile(folder + "/kernel/channel0_1");
        const auto open = [&](const std::string& content) {
            writeScratch("damage/kernel/channel0_1", content);
            return attempt("it", [&] { return openDocument(folder); });
        };
        const auto cut = open(stream.substr(0, stream.size() - 100));
        QVERIFY2(cut.has_value(), cut ? "" : cut.error().c_str());
        QVERIFY((*cut)->trace().eventCount() >= 250);
        VERIFY_CONTAINS(warningsOf(**cut), "cut");

        std::mt19937 random(1);
        for (int round = 0; round < 20; ++round) {
            std::string spoilt = stream;
            spoilt.replace(random() % (stream.size() - 32), 32, 32, static_cast<char>(random()));
            if (const auto outcome = open(spoilt); !outcome)
                VERIFY_CONTAINS(outcome.error(), "it: it ");
        }
        writeScratch("damage/kernel/metadata", "/* CTF 1.8 */ trace {");
        VERIFY_CONTAINS(open(stream).error(), "CTF trace that cannot be read");
    }
};

TRACEFIN_SUITE(CtfTest)

} // namespace
} // namespace tracefin::testing

#include "ctf_test.moc"
