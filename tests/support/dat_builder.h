#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tracefin::testing {

/// Writes a trace.dat from the manual pages' description, sharing no code with the reader.
struct DatBuilder {
    int version = 6;
    /// "none", "zstd" or "zlib"; version 7 only.
    std::string compression = "none";
    bool bigEndian = false;
    uint32_t longSize = 8;
    uint32_t pageSize = 4096;
    uint32_t cpuCount = 2;
    /// The table of the switch's print format.
    std::string stateLetters =
        R"({ 1, "S" }, { 2, "D" }, { 4, "T" }, { 8, "t" }, { 16, "X" }, { 32, "Z" }, { 64, "P" }, { 128, "I" })";
    std::vector<std::pair<uint16_t, std::string>> options;
    /// So many successive pids share the name of the first of them.
    int32_t namesakes = 1;

    struct Task {
        int32_t pid = 0;
        int32_t priority = 120;
    };

    /// 100 seconds from second 1 on, in which each of 4 CPUs has a task of its own that is woken every 4 ms,
    /// waits
    /// 10 µs and runs 1 ms. That is 300,000 events.
    static DatBuilder steady();

    /// Each CPU's in time order. A task is named "t" and its pid.
    void addSwitch(uint32_t cpu, uint64_t time, Task previous, int64_t state, Task next);
    /// `event` is "sched_waking" or "sched_wakeup".
    void addWakeup(const std::string& event, uint32_t cpu, uint64_t time, int32_t waker, Task woken,
                   uint32_t target, uint8_t flags = 0);
    /// `event` is "irq_handler_entry", "irq_handler_exit", "softirq_entry", "softirq_exit" or
    /// "softirq_raise".
    void addInterrupt(const std::string& event, uint32_t cpu, uint64_t time, int32_t pid, int32_t line);
    /// Before the CPU's next event.
    void addLoss(uint32_t cpu, uint64_t count);

    std::string number(uint64_t value, uint32_t size) const;
    std::string build() const;

private:
    struct Page {
        uint64_t start = 0;
        uint64_t now = 0;
        uint64_t lost = 0;
        std::string entries;
    };

    void addEvent(const std::string& event, uint32_t cpu, uint64_t time, int32_t pid, uint8_t flags,
                  const std::string& fields);
    std::vector<std::string> metadataBlocks() const;
    std::string pagesOf(uint32_t cpu) const;
    std::string packed(const std::string& bytes) const;
    std::string buildVersion6(std::string file) const;
    std::string buildVersion7(std::string file) const;

    std::map<uint32_t, std::vector<Page>> m_pages;
};

} // namespace tracefin::testing
