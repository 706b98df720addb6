#pragma once

// Writes a perf.data in either byte order, from perf_event_open(2) and perf's description of its file.

#include <zstd.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tracefin::testing {

class PerfFile {
public:
    static constexpr uint16_t kKernel = 1;
    static constexpr uint16_t kUser = 2;
    static constexpr uint64_t kKernelMark = -uint64_t{128};
    static constexpr uint64_t kUserMark = -uint64_t{512};

    bool bigEndian = false;
    bool isPipe = false;
    size_t attributeSize = 128;
    std::string event = "cycles";
    std::string host = "board";
    std::string release = "6.1.0-board";
    std::string machine = "x86_64";
    /// What samples have beyond IP, TID, TIME, CPU, PERIOD and CALLCHAIN.
    uint64_t moreParts = 0;
    uint64_t branchFormat = 0;
    uint64_t registerMask = 0;
    /// By path, in hexadecimal.
    std::map<std::string, std::string> buildIds;
    std::string records;

    std::string number(uint64_t value, size_t size = 8) const
    {
        std::string bytes(size, '\0');
        for (size_t index = 0; index < size; ++index)
            bytes[bigEndian ? size - 1 - index : index] = static_cast<char>(value >> 8 * index);
        return bytes;
    }
    std::string words(const std::vector<uint64_t>& values) const
    {
        std::string bytes;
        for (const uint64_t value : values)
            bytes += number(value);
        return bytes;
    }
    std::string record(uint32_t type, uint16_t misc, const std::string& body) const
    {
        return number(type, 4) + number(misc, 2) + number(8 + body.size(), 2) + body;
    }

    /// One of the kernel's records other than a sample.
    void add(uint32_t type, uint16_t misc, const std::string& body, uint32_t pid, uint64_t time,
             uint32_t cpu = 0)
    {
        records += record(type, misc, body + task(pid) + number(time) + number(cpu, 4) + number(0, 4));
    }
    void sample(uint32_t pid, uint64_t time, const std::vector<uint64_t>& chain, uint64_t period = 1,
                const std::string& more = "")
    {
        const uint64_t ip = chain.size() > 1 ? chain[1] : 0;
        records +=
            record(9, !chain.empty() && chain[0] == kKernelMark ? kKernel : kUser,
                   number(ip) + task(pid) + words({time, 0, period, chain.size()}) + words(chain) + more);
    }
    void map(uint32_t pid, uint64_t time, uint64_t start, uint64_t size, uint64_t offset,
             const std::string& path)
    {
        add(1, pid == UINT32_MAX ? kKernel : kUser, task(pid) + words({start, size, offset}) + padded(path),
            pid, time);
    }
    void name(uint32_t pid, uint64_t time, const std::string& text, bool isExec = false)
    {
        add(3, isExec ? 0x2000 : 0, task(pid) + padded(text), pid, time);
    }
    void fork(uint32_t parent, uint32_t child, uint64_t time)
    {
        const std::string pids = number(child, 4) + number(parent, 4);
        add(7, 0, pids + pids + number(time), parent, time);
    }

    /// Into records of type 81 or 83, which cut the stream without regard to what is in it.
    void compress(uint32_t type)
    {
        constexpr size_t kStep = 37;
        std::string packed(ZSTD_compressBound(records.size()), '\0');
        packed.resize(ZSTD_compress(packed.data(), packed.size(), records.data(), records.size(), 1));
        records.clear();
        for (size_t at = 0; at < packed.size(); at += kStep) {
            const std::string part = packed.substr(at, kStep);
            records += record(type, 0, type == 81 ? part : number(part.size()) + padded(part));
        }
    }

    std::string bytes() const
    {
        const std::string magic = bigEndian ? "2ELIFREP" : "PERFILE2";
        const std::map<uint64_t, std::string> all = features();
        if (isPipe) {
            std::string file = magic + number(16) + record(64, 0, attribute());
            for (const auto& [feature, body] : all)
                file += feature == 2 ? body : record(80, 0, number(feature) + body);
            return file + records;
        }
        const uint64_t dataStart = 104 + attributeSize + 16;
        uint64_t bits = 0;
        std::string places;
        std::string bodies;
        for (const auto& [feature, body] : all) {
            bits |= uint64_t{1} << feature;
            places += words({dataStart + records.size() + 16 * all.size() + bodies.size(), body.size()});
            bodies += body;
        }
        return magic +
               words({104, attributeSize + 16, 104, attributeSize + 16, dataStart, records.size(), 0, 0, bits,
                      0, 0, 0}) +
               attribute() + words({0, 0}) + records + places + bodies;
    }

private:
    static std::string padded(const std::string& text)
    {
        return text + std::string(8 - text.size() % 8, '\0');
    }
    std::string task(uint32_t pid) const { return number(pid, 4) + number(pid, 4); }
    std::string sized(const std::string& text) const { return number(padded(text).size(), 4) + padded(text); }

    std::string attribute() const
    {
        constexpr int kSampleIdAll = 18;
        std::string bytes =
            number(0, 4) + number(attributeSize, 4) +
            words({0, 1, 0x1a7 | moreParts, 0, uint64_t{1} << (bigEndian ? 63 - kSampleIdAll : kSampleIdAll),
                   0, 0, 0, branchFormat, registerMask});
        bytes.resize(attributeSize);
        return bytes;
    }

    std::map<uint64_t, std::string> features() const
    {
        std::string ids;
        for (const auto& [path, hex] : buildIds) {
            std::string id(24, '\0');
            for (size_t index = 0; index < hex.size() / 2; ++index)
                id[index] = static_cast<char>(std::stoi(hex.substr(2 * index, 2), nullptr, 16));
            ids += record(67, path.starts_with('[') ? kKernel : kUser,
                          number(UINT32_MAX, 4) + id + padded(path));
        }
        return {{2, ids},
                {3, sized(host)},
                {4, sized(release)},
                {6, sized(machine)},
                {12, number(1, 4) + number(attributeSize, 4) + attribute() + number(0, 4) + sized(event)}};
    }
};

} // namespace tracefin::testing
