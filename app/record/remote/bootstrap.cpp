#include "remote/bootstrap.h"

#include "base/files.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include <filesystem>

namespace tracefin::record {
namespace {

// For any POSIX shell with BusyBox's tools. Running the empty file shows whether its folder allows programs.
// The file is deleted before it runs, so nothing stays on the board however the recording ends.
constexpr std::string_view kScript = R"sh(
echo "tracefin-machine $(uname -m)"; read -r size || exit 1;
for folder in /dev/shm /tmp /run /dev "$HOME"; do
file=$(mktemp "$folder/tracefin-record.XXXXXX" 2>/dev/null) || continue;
if chmod 700 "$file" && "$file" 2>/dev/null; then
exec 3<"$file"; head -c "$size" >"$file"; copied=$(wc -c <"$file"); rm -f "$file";
[ "$copied" -eq "$size" ] && exec /proc/self/fd/3 "$@";
echo "tracefin-record: error: cannot copy the recorder to $folder on the board" >&2; exit 1;
fi; rm -f "$file";
done;
echo "tracefin-record: error: the board has no folder from which a program may run" >&2; exit 1)sh";

std::optional<std::string> architectureOf(const std::string& machine)
{
    if (machine == "x86_64")
        return machine;
    if (machine == "aarch64" || machine == "arm64")
        return "arm64";
    if (machine == "armv7l" || machine == "armv8l")
        return "armhf";
    return std::nullopt;
}

bool canSendItself(const std::string& machine)
{
    utsname own{};
    uname(&own);
    const bool isStatic = getauxval(AT_BASE) == 0;
    return isStatic && machine == own.machine;
}

} // namespace

std::string shellQuoted(std::string_view word)
{
    std::string quoted = "'";
    for (const char letter : word)
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + "'";
}

Strings sshCommand(const Options& options, const Strings& arguments)
{
    // On one line, since the login shell that passes it on may be a C shell.
    std::string remote = "exec sh -c " + shellQuoted(join(split(kScript, "\n"), " "));
    remote += " sh --serve --progress " + nameOf(options.progress);
    for (const std::string& argument : arguments)
        remote += ' ' + shellQuoted(argument);

    // ssh keeps the first value of an option, so the user's come first. Ours notice a link that went silent.
    Strings command = {"ssh", "-T"};
    for (const std::string& option : options.sshOptions)
        command.insert(command.end(), {"-o", option});
    command.insert(command.end(), {"-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=6"});
    // With a command in its configuration, ssh would refuse ours.
    command.insert(command.end(), {"-o", "RemoteCommand=none"});
    command.insert(command.end(), {"--", options.host, remote});
    return command;
}

Result<std::string> findRecorder(const std::string& machine)
{
    std::error_code unknown;
    const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", unknown);
    const std::optional<std::string> architecture = architectureOf(machine);
    const std::string name = "tracefin-record-" + architecture.value_or(machine);
    for (const auto& folder : {self.parent_path(), self.parent_path() / "../libexec/tracefin"})
        if (architecture && exists(folder / name))
            return folder / name;
    if (canSendItself(machine))
        return self.string();
    if (!architecture)
        return fail("there is no ready recorder for a {} machine. Build one, and name it with --recorder.",
                    machine);
    return fail(
        "{} is not in {}. Make it with `scripts/build-recorder {}`, or name a recorder with --recorder.",
        name, self.parent_path().string(), *architecture);
}

} // namespace tracefin::record
