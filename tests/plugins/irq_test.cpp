#include "plugins/shared/interrupts.h"
#include "tests/support/logs.h"

using namespace tracefin;
using namespace tracefin::testing;

class IrqTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void knowsWhichSourcesAreTimers()
    {
        Log log;
        for (int line = 0; const char* name : {"arch_timer", "twd", "virtio0", "joystick"}) {
            log.add(fmt::format("irq_handler_entry: irq={} name={}", ++line, name));
            log.add(fmt::format("irq_handler_exit: irq={} ret=handled", line));
        }
        for (const char* vector : {"1 [action=TIMER]", "3 [action=NET_RX]", "8 [action=HRTIMER]"})
            log.add(fmt::format("softirq_entry: vec={}", vector))
                .add(fmt::format("softirq_exit: vec={}", vector));
        log.add("local_timer_entry: vector=236").add("local_timer_exit: vector=236");

        const auto document = openDocument(log.path());
        std::map<bool, std::set<std::string>> names;
        for (const irq::Source& source : document->shared<irq::Interrupts>()->sources)
            names[source.isTimer].insert(source.name);
        QVERIFY(names[true] ==
                (std::set<std::string>{"HRTIMER", "TIMER", "arch_timer", "local_timer", "twd"}));
        QVERIFY(names[false] == (std::set<std::string>{"NET_RX", "joystick", "virtio0"}));
    }
};

TRACEFIN_SUITE(IrqTest)
#include "irq_test.moc"
