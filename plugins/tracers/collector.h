#pragma once

#include "model/document/document.h"
#include "plugins/shared/tracer_samples.h"

namespace tracefin::tracers {

/// Gathers the events of the latency tracers. Several CPUs are served at once.
class Collector {
public:
    explicit Collector(const Recording& recording);

    std::vector<TypeId> types() const;
    void take(const Event& event);
    /// Null if the trace has none of them.
    std::shared_ptr<Samples> finish(const Trace& trace);

private:
    enum class Role : uint8_t {
        Timerlat,
        Handler,
        ThreadNoise,
        Gap,
        Period,
        Hwlat,
        Open,
        Close,
        Wakeup,
        Switch
    };
    struct Layout {
        Role role;
        /// An irq::Kind for handlers, and a WorstCase::Kind for sections.
        uint8_t kind = 0;
        const EventType* type = nullptr;
    };
    struct Noise {
        TimeRange range;
        Duration self{};
        irq::Source source;
    };
    struct PerCpu {
        std::vector<Noise> handlers;
        std::array<std::optional<std::pair<Timestamp, Pid>>, 2> opened;
        Timestamp threadNoiseEnd = kMinTime;
        std::optional<WorstCase> wakeup;
        std::optional<Pid> switchedFrom;
    };

    void takeNoise(const Event& event, const Layout& layout, OnCpu& samples, PerCpu& state);
    void takeSection(const Event& event, const Layout& layout, OnCpu& samples, PerCpu& state);
    void addHandlers(Cpu cpu, std::vector<Noise>& handlers);
    std::optional<WorstCase> worstCaseOf(const Trace& trace) const;

    const Recording& m_recording;
    std::unordered_map<TypeId, Layout> m_layouts;
    std::shared_ptr<Samples> m_samples = std::make_shared<Samples>();
    std::map<Cpu, PerCpu> m_states;
};

} // namespace tracefin::tracers
