#include "tests/support/uftrace_files.h"

#include "tests/support/testing.h"

#include <fmt/core.h>

#include <filesystem>

namespace tracefin::testing {

std::string uftraceSample(const std::string& name)
{
    const std::string folder = scratchFile("uftrace");
    if (std::filesystem::create_directory(folder)) {
        for (const char* archive : {"calls/uftrace.tar.gz", "calls/ingest.tar.gz"})
            runProgram("tar", {"-xf", dataFile(archive), "-C", folder});
    }
    return folder + '/' + name;
}

std::string UftraceWriter::bytesOf(uint64_t number, size_t size) const
{
    std::string bytes(size, '\0');
    for (size_t index = 0; index < size; ++index)
        bytes[bigEndian ? size - 1 - index : index] = static_cast<char>(number >> 8 * index);
    return bytes;
}

std::string UftraceWriter::write(const std::string& name) const
{
    constexpr uint64_t kRelativeSymbols = 1 << 5;
    constexpr uint64_t kMagic = 5;
    std::filesystem::remove_all(scratchFile(name));
    std::filesystem::create_directory(scratchFile(name));
    writeScratch(name + "/info",
                 std::string("Ftrace!\0", 8) + bytesOf(4, 4) + bytesOf(40, 2) +
                     (bigEndian ? "\2\2" : "\1\2") + bytesOf(kRelativeSymbols, 8) + std::string(16, '\0') +
                     "exename:/bin/demo\ncmdline:uftrace record demo\nelapsed_time:1.0 sec\n");
    writeScratch(name + "/sid-1.map", "400000-401000 r-xp 00000000 00:00 0 /bin/demo\n");
    std::string symbols;
    for (int function = 0; function < 16; ++function)
        symbols += fmt::format("{:016x} 00000010 T f{}\n", 16 * function, function);
    writeScratch(name + "/demo.sym", symbols);

    std::string tasks =
        fmt::format("SESS timestamp=100.000000000 pid={} sid=1 exename=\"/bin/demo\"\n", kFirstPid);
    for (int pid = kFirstPid; const auto& thread : records) {
        std::string bytes;
        for (const auto& [kind, time, depth, function] : thread) {
            const uint64_t address = kind == Lost ? function : 0x400004 + 16 * function;
            bytes += bytesOf(kind == Lost ? 0 : kStart + time, 8) +
                     bytesOf(kind | kMagic << 3 | depth << 6 | address << 16, 8);
        }
        tasks += fmt::format("TASK timestamp=100.000000000 tid={} pid={}\n", pid, kFirstPid);
        writeScratch(fmt::format("{}/{}.dat", name, pid++), bytes);
    }
    writeScratch(name + "/task.txt", tasks);
    return scratchFile(name);
}

} // namespace tracefin::testing
