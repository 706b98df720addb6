#include "app/command.h"
#include "app/console.h"
#include "model/base/text.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace tracefin {

void Arguments::flag(const std::string& name, bool& into, const std::string& help)
{
    m_app.add_flag(name, into, help);
}

void Arguments::required(const std::string& name, const std::string& shape, std::string& into,
                         const std::string& help)
{
    m_app.add_option(name, into, help)->type_name(shape)->required();
}

void Arguments::optional(const std::string& name, const std::string& shape, std::optional<std::string>& into,
                         const std::string& help)
{
    m_app.add_option_function<std::string>(
             name, [&into](const std::string& value) { into = value; }, help)
        ->type_name(shape);
}

void Arguments::optional(const std::string& name, const std::string& shape, std::optional<size_t>& into,
                         const std::string& help)
{
    const auto store = [&into, name](const std::string& value) {
        const auto number = parseInteger(value);
        if (!number || *number < 0)
            throw CLI::ValidationError(name, "\"" + value + "\" is not a whole number");
        into = static_cast<size_t>(*number);
    };
    m_app.add_option_function<std::string>(name, store, help)->type_name(shape);
}

void Arguments::repeated(const std::string& name, const std::string& shape, std::vector<std::string>& into,
                         const std::string& help)
{
    // One value a flag, so that a file's name can follow.
    m_app.add_option(name, into, help)->type_name(shape)->allow_extra_args(!name.starts_with('-'));
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& choices, std::string& into,
                       const std::string& help)
{
    m_app.add_option(name, into, help)->type_name("")->check(CLI::IsMember(choices));
}

void Arguments::rest(std::vector<std::string>& into)
{
    m_app.allow_extras()->callback([&app = m_app, &into] { into = app.remaining(); });
}

namespace {

/// Anything else on the command line is a file for the window, so a misspelt command would open one.
void refuseMisspeltCommand(const std::string& word, const std::vector<CommandType>& commands)
{
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &CommandType::name);
    std::error_code ignored;
    if (word.empty() || !std::ranges::all_of(word, isWordCharacter) || std::filesystem::exists(word, ignored))
        return;
    const auto nearest = nearestWord(word, names);
    throw UsageError("\"" + word + "\" is neither a command nor a file." +
                     (nearest && !nearest->empty() ? " Did you mean \"" + *nearest + "\"?" : ""));
}

int run(int argc, char** argv)
{
    const std::vector<CommandType> commands = knownCommands();
    const std::string first = argc > 1 ? argv[1] : "";
    auto chosen = std::ranges::find(commands, first, &CommandType::name);
    const bool isNamed = chosen != commands.end() && !first.empty();
    if (!isNamed) {
        refuseMisspeltCommand(first, commands);
        chosen = std::ranges::find(commands, "", &CommandType::name);
    }

    chosen->command->takeOver(argv + 1);
    CLI::App app(chosen->description, isNamed ? "tracefin " + first : "tracefin");
    app.set_version_flag("--version", "tracefin " TRACEFIN_VERSION);
    if (!isNamed) {
        std::string list = "Commands (tracefin COMMAND --help says more):";
        for (const CommandType& type : commands)
            list += type.name.empty()
                        ? ""
                        : "\n  " + type.name + std::string(10 - type.name.size(), ' ') + type.description;
        app.footer(list);
    }
    Arguments arguments(app);
    chosen->command->declare(arguments);
    try {
        app.parse(isNamed ? argc - 1 : argc, isNamed ? argv + 1 : argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        throw UsageError(std::string(error.what()) + ". Try " + app.get_name() + " --help.");
    }
    return chosen->command->run();
}

} // namespace

int runCommandLine(int argc, char** argv)
{
    try {
        return run(argc, argv);
    } catch (const ReaderLeft&) {
        return Done;
    } catch (const UsageError& error) {
        complain(error.what());
        return WrongUsage;
    } catch (const std::bad_alloc&) {
        complain("there is not enough memory.");
    } catch (const std::exception& error) {
        complain(error.what());
    }
    return Unusable;
}

} // namespace tracefin

namespace {

/// An index on disk is mapped, so a page of it that cannot be read is a signal rather than an error.
void reportLostPage(int /*signal*/)
{
    constexpr std::string_view kMessage =
        "tracefin: an index or a temporary file was cut while it was in use, or its "
        "disk has failed. Open the trace again.\n";
    std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(tracefin::Unusable);
}

} // namespace

int main(int argc, char** argv)
{
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGBUS, reportLostPage);
    tracefin::ScratchFile::removeAllOnSignals();
    return tracefin::runCommandLine(argc, argv);
}
