#pragma once

#include "model/formats/perfdata/records.h"
#include "model/formats/tracedat/dat_recording.h"
#include "model/symbols/recorded_system.h"

namespace tracefin::perfdata {

constexpr std::string_view kPerfMagic = "PERFILE2";
constexpr std::string_view kSwappedPerfMagic = "2ELIFREP";

/// All that a perf.data says about itself. A file has it before and after its records; what perf wrote to a
/// pipe has it among them.
class Header {
public:
    /// Throws Failure.
    explicit Header(const File& file);

    /// Takes a record of the types Attribute, BuildId, EventUpdate or Feature.
    void take(const Record& record);
    /// The formats of the tracepoints, laid out as at the start of a trace.dat.
    void readTracingData(const File& file, uint64_t offset);

    bool bigEndian = false;
    /// Where the records are. The end may lie past that of the file.
    uint64_t dataStart = 0;
    uint64_t dataEnd = UINT64_MAX;

    Attributes attributes;
    /// Has no events, but decodes and prints the payloads of tracepoints.
    std::shared_ptr<tracedat::DatRecording> formats = std::make_shared<tracedat::DatRecording>();
    /// By path.
    std::map<std::string, std::string, std::less<>> buildIds;
    symbols::RecordedSystem system;
    int32_t cpuCount = 0;
    std::vector<Fact> facts;
    std::vector<std::string> warnings;

private:
    void readAttributes(const File& file, uint64_t offset, uint64_t size, uint64_t entrySize);
    void readFeatures(const File& file, Bytes bitmap);
    void readFeature(uint64_t feature, Bytes body);
    void readEventNames(Reader reader);
    void readBuildId(const Record& record);
};

/// In hexadecimal.
std::string buildIdText(Bytes id);

} // namespace tracefin::perfdata
