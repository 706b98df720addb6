#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tracefin {

enum ExitStatus : int { Done = 0, Unusable = 1, WrongUsage = 2, OverBudget = 3 };

/// The command line is wrong. Input or output that cannot be used is a Failure instead.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Declares a command's arguments. It hides CLI11, whose header takes longer to compile than most commands.
/// A name without dashes is positional; `shape` is what the help shows for the value.
class Arguments {
public:
    explicit Arguments(CLI::App& app) : m_app(app) {}

    void flag(const std::string& name, bool& into, const std::string& help);
    void required(const std::string& name, const std::string& shape, std::string& into,
                  const std::string& help);
    void optional(const std::string& name, const std::string& shape, std::optional<std::string>& into,
                  const std::string& help);
    void optional(const std::string& name, const std::string& shape, std::optional<size_t>& into,
                  const std::string& help);
    void repeated(const std::string& name, const std::string& shape, std::vector<std::string>& into,
                  const std::string& help);
    /// `into` keeps its value by default.
    void choice(const std::string& name, const std::vector<std::string>& choices, std::string& into,
                const std::string& help);
    /// Takes every argument that nothing else does, in order.
    void rest(std::vector<std::string>& into);

private:
    CLI::App& m_app;
};

class Command {
public:
    virtual ~Command() = default;

    /// For a command that hands its arguments, unparsed, to another program. `argv[0]` is its own name.
    virtual void takeOver(char** /*argv*/) {}
    virtual void declare(Arguments& arguments) = 0;
    /// Throws UsageError or Failure.
    virtual ExitStatus run() = 0;
};

/// Each file of app/commands defines `CommandType <file>Command()`; the build finds it.
struct CommandType {
    /// Empty for the one that runs when no command is named.
    std::string name;
    std::string description;
    std::shared_ptr<Command> command;
};

std::vector<CommandType> knownCommands();
/// Does all that the program does for these arguments, its error message included. Returns the exit status.
int runCommandLine(int argc, char** argv);

} // namespace tracefin
