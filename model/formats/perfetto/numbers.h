#pragma once

// The field numbers of Perfetto's messages, for the reader and the exporter.

#include <cstdint>

namespace tracefin::perfetto {

constexpr uint32_t kTracePacket = 1;

struct PacketField {
    enum : uint32_t {
        Ftrace = 1,
        ProcessTree = 2,
        ClockSnapshot = 6,
        SysStats = 7,
        Timestamp = 8,
        ProcessStats = 9,
        Sequence = 10,
        TrackEvent = 11,
        Interned = 12,
        Flags = 13,
        FtraceStats = 34,
        TraceStats = 35,
        StateCleared = 41,
        PreviousDropped = 42,
        ProcessDescriptor = 43,
        ThreadDescriptor = 44,
        SystemInfo = 45,
        Deflated = 50,
        Clock = 58,
        Defaults = 59,
        TrackDescriptor = 60,
        PerfSample = 66,
        Machine = 98,
        Zstd = 133,
    };
    enum Flag : uint32_t { Cleared = 1, NeedsState = 2 };
};

struct BundleField {
    enum : uint32_t {
        Cpu = 1,
        Event = 2,
        Lost = 3,
        Compact = 4,
        Clock = 5,
        ClockTime = 6,
        BootTime = 7,
        Error = 8,
        LastRead = 9,
        PreviousEnd = 10,
        Descriptor = 11
    };
};

struct CompactField {
    enum : uint32_t {
        SwitchTime = 1,
        SwitchState = 2,
        SwitchPid = 3,
        SwitchPriority = 4,
        Names = 5,
        SwitchName = 6,
        WakingTime = 7,
        WakingPid = 8,
        WakingCpu = 9,
        WakingPriority = 10,
        WakingName = 11,
        WakingFlags = 12,
        Count,
    };
};

struct FtraceField {
    enum : uint32_t { Time = 1, Pid = 2, Switch = 4, Flags = 5, Waking = 20, Generic = 327 };
};

struct GenericField {
    enum : uint32_t { EventName = 1, Field = 2 };
    /// Of a Field. Perfetto has no place for an array, so `Bytes` and `Words` are Tracefin's own.
    enum : uint32_t { Name = 1, String = 3, Signed = 4, Unsigned = 5, Bytes = 900, Words = 901 };
};

struct TrackField {
    enum : uint32_t {
        Uuid = 1,
        Name = 2,
        Process = 3,
        Thread = 4,
        Parent = 5,
        Counter = 8,
        StaticName = 10,
        AtraceName = 13
    };
};

struct ProcessField {
    enum : uint32_t { Pid = 1, CommandLine = 2, Name = 6 };
};

struct ThreadField {
    enum : uint32_t { Pid = 1, Tid = 2, Name = 5, ReferenceTime = 6 };
};

struct CounterField {
    enum : uint32_t { BuiltIn = 1, Unit = 3, Multiplier = 4, IsIncremental = 5, UnitName = 6 };
};

struct TreeField {
    enum : uint32_t { Process = 1, Thread = 2 };
    enum : uint32_t { Pid = 1, CommandLine = 3, ThreadName = 2, ThreadProcess = 3 };
};

struct SystemField {
    enum : uint32_t { Uname = 1, CpuCount = 8 };
    enum : uint32_t { SystemName = 1, Release = 3, Machine = 4 };
};

struct EventField {
    enum : uint32_t {
        TimeDelta = 1,
        CategoryId = 3,
        Annotation = 4,
        Legacy = 6,
        Type = 9,
        NameId = 10,
        Track = 11,
        ExtraValues = 12,
        AbsoluteTime = 16,
        Category = 22,
        Name = 23,
        Value = 30,
        ExtraTracks = 31,
        OldFlows = 36,
        OldEndedFlows = 42,
        RealValue = 44,
        ExtraRealTracks = 45,
        ExtraRealValues = 46,
        Flows = 47,
        EndedFlows = 48,
    };
    enum Kind : uint32_t { Begin = 1, End = 2, Instant = 3, Counter = 4 };
};

struct LegacyField {
    enum : uint32_t {
        NameId = 1,
        Phase = 2,
        Duration = 3,
        Id = 6,
        Scope = 7,
        BindId = 8,
        LocalId = 10,
        GlobalId = 11,
        BindsToEnclosing = 12,
        FlowDirection = 13,
        Pid = 18,
        Tid = 19,
    };
    enum Direction : uint32_t { In = 1, Out = 2 };
};

struct AnnotationField {
    enum : uint32_t {
        NameId = 1,
        Bool = 2,
        Unsigned = 3,
        Signed = 4,
        Real = 5,
        String = 6,
        Pointer = 7,
        Nested = 8,
        Json = 9,
        Name = 10,
        Member = 11,
        Element = 12,
        StringId = 17,
    };
};

struct NestedField {
    enum : uint32_t {
        Kind = 1,
        Key = 2,
        Member = 3,
        Element = 4,
        Signed = 5,
        Real = 6,
        Bool = 7,
        String = 8
    };
    enum Kinds : uint32_t { Dictionary = 1, Array = 2 };
};

struct InternedField {
    enum : uint32_t {
        Category = 1,
        EventName = 2,
        AnnotationName = 3,
        FunctionName = 5,
        Frame = 6,
        Callstack = 7,
        MappingPath = 17,
        Mapping = 19,
        KernelSymbol = 26,
        AnnotationString = 29
    };
    enum : uint32_t { Id = 1, Content = 2 };
};

} // namespace tracefin::perfetto
