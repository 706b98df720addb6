#include "model/base/file.h"
#include "tests/bench/bench.h"
#include "tests/support/dat_builder.h"

#include <random>

namespace tracefin::bench {
namespace {

using testing::DatBuilder;

constexpr int64_t kSleeping = 1;
constexpr int64_t kDead = 16;

struct Shape {
    uint32_t cpus;
    /// Of a thousand runs, so many are on the first CPU.
    uint32_t onFirstCpu;
    uint32_t runs;
    uint32_t runsPerLife;
    /// Between two runs, in nanoseconds.
    uint64_t longestPause;
    uint32_t aliveAtOnce = 50;
    int32_t namesakes = 1;
};

/// Each run is six events: an interrupt that wakes a task, and its switches in and out.
std::string generate(const Shape& shape)
{

    DatBuilder builder;
    builder.version = 7;
    builder.compression = "zstd";
    builder.cpuCount = shape.cpus;
    builder.namesakes = shape.namesakes;
    std::mt19937_64 random(1);
    uint64_t time = 1'000'000'000;
    const auto soon = [&] { return time += 500 + random() % 5000; };
    for (uint32_t run = 0; run < shape.runs; ++run) {
        const auto cpu =
            static_cast<uint32_t>(random() % 1000 < shape.onFirstCpu ? 0 : random() % shape.cpus);
        const uint32_t turn = run / shape.aliveAtOnce;
        const DatBuilder::Task task{static_cast<int32_t>(100 + turn / shape.runsPerLife * shape.aliveAtOnce +
                                                         run % shape.aliveAtOnce)};
        time += random() % shape.longestPause;
        builder.addInterrupt("irq_handler_entry", cpu, soon(), 0, 24);
        for (const char* event : {"sched_waking", "sched_wakeup"})
            builder.addWakeup(event, cpu, soon(), 0, task, cpu);
        builder.addInterrupt("irq_handler_exit", cpu, soon(), 0, 24);
        builder.addSwitch(cpu, soon(), {}, 0, task);
        builder.addSwitch(cpu, soon(), task, (turn + 1) % shape.runsPerLife == 0 ? kDead : kSleeping, {});
    }
    return builder.build();
}

} // namespace

int makeSkewedTrace(const std::string& kind, const std::string& path)
{
    const std::map<std::string, Shape> shapes{
        {"busy-cpu",
         {.cpus = 64,
          .onFirstCpu = 999,
          .runs = 1'000'000,
          .runsPerLife = UINT32_MAX,
          .longestPause = 10'000}},
        {"crowd",
         {.cpus = 64,
          .onFirstCpu = 0,
          .runs = 3'084'000,
          .runsPerLife = UINT32_MAX,
          .longestPause = 10'000,
          .aliveAtOnce = 600,
          .namesakes = 20}},
        {"short-lives",
         {.cpus = 8, .onFirstCpu = 0, .runs = 1'000'000, .runsPerLife = 10, .longestPause = 10'000}},
        {"silence",
         {.cpus = 8,
          .onFirstCpu = 0,
          .runs = 20'000,
          .runsPerLife = UINT32_MAX,
          .longestPause = 8'640'000'000}}};
    if (!shapes.contains(kind))
        return 2;
    replaceFile(path, generate(shapes.at(kind)));
    return 0;
}

} // namespace tracefin::bench
