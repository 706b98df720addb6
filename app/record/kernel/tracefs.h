#pragma once

#include "base/files.h"
#include "base/text.h"

namespace tracefin::record {

// A folder of tracefs: the top one, or an instance.
class Tracefs {
public:
    // The top folder, at `path` or else where it is mounted. The error says how to get access.
    static Result<Tracefs> locate(const std::string& path);
    explicit Tracefs(std::string folder) : m_folder(std::move(folder)) {}

    const std::string& folder() const { return m_folder; }
    std::string path(std::string_view file) const { return fmt::format("{}/{}", m_folder, file); }
    bool has(std::string_view file) const { return exists(path(file)); }
    Result<std::string> read(std::string_view file) const { return readFile(path(file)); }
    Result<> write(std::string_view file, std::string_view text) const { return writeFile(path(file), text); }

    // As "system:event", sorted.
    Result<Strings> events() const;
    Strings tracers() const;
    Strings clocks() const;
    std::string currentClock() const;
    std::vector<uint32_t> cpus() const;

private:
    std::string m_folder;
};

// "events/system/event/file"
std::string eventFile(std::string_view event, std::string_view file);
std::string cpuFile(uint32_t cpu, std::string_view file);

} // namespace tracefin::record
