#include "tests/support/testing.h"

#include "model/base/file.h"
#include <QTemporaryDir>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

template <>
char* QTest::toString(const std::string& text)
{
    return qstrdup(text.c_str());
}

namespace tracefin::testing {
namespace {

std::map<std::string, std::function<QObject*()>>& suites()
{
    static std::map<std::string, std::function<QObject*()>> all;
    return all;
}

} // namespace

bool registerSuite(const char* sourceFile, std::function<QObject*()> make)
{
    const std::string stem = std::filesystem::path(sourceFile).stem();
    return suites().emplace(stem.substr(0, stem.rfind("_test")), std::move(make)).second;
}

int runSuites(int argc, char** argv)
{
    // The user's own settings, rules and plugins must not reach the tests, nor the tests reach them.
    for (const char* folder : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"})
        qputenv(folder, scratchFile(folder).c_str());
    qputenv("RC_PARAMS", qgetenv("RC_PARAMS").isEmpty() ? "seed=20240229" : qgetenv("RC_PARAMS"));

    int failures = argc > 1 && !suites().contains(argv[1]) ? 1 : 0;
    for (const auto& [name, make] : suites()) {
        if (argc == 1 || name == argv[1])
            failures += QTest::qExec(std::unique_ptr<QObject>(make()).get(), std::max(argc - 1, 1),
                                     argc > 1 ? argv + 1 : argv);
    }
    return failures == 0 ? 0 : 1;
}

std::string sourceFile(const std::string& name)
{
    return std::string(TRACEFIN_SOURCE_DIR) + '/' + name;
}

std::string dataFile(const std::string& name)
{
    return sourceFile("tests/data/" + name);
}

std::string corpusFile(const std::string& name)
{
    const std::string root =
        qEnvironmentVariable("TRACEFIN_CORPUS", sourceFile("../shared/traces").c_str()).toStdString();
    return std::filesystem::is_directory(root) ? root + '/' + name : "";
}

std::string scratchFile(const std::string& name)
{
    static const QTemporaryDir folder;
    return folder.path().toStdString() + '/' + name;
}

std::string readFile(const std::string& path)
{
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

std::string writeScratch(const std::string& name, const std::string& content)
{
    std::ofstream(scratchFile(name), std::ios::binary) << content;
    return scratchFile(name);
}

Outcome runProgram(const std::string& program, const std::vector<std::string>& arguments,
                   const std::string& input)
{
    // Not QProcess, whose use of clone stops TSan.
    std::vector<std::string> words{program};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

    const auto out = File::temporary();
    const auto err = File::temporary();
    std::array<int, 2> feed{};
    if (pipe2(feed.data(), O_CLOEXEC) != 0)
        throw std::runtime_error("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, feed[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out->descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err->descriptor(), STDERR_FILENO);
    pid_t child = 0;
    const bool started = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(feed[0]);
    // The program may end without reading it all.
    const auto usual = std::signal(SIGPIPE, SIG_IGN);
    std::ignore = write(feed[1], input.data(), input.size());
    std::signal(SIGPIPE, usual);
    close(feed[1]);

    int status = 0;
    const bool ended = started && waitpid(child, &status, 0) == child && WIFEXITED(status);
    return {ended ? WEXITSTATUS(status) : -1, out->read(0, out->size()), err->read(0, err->size())};
}

Outcome runTracefin(const std::vector<std::string>& arguments, const std::string& input)
{
    return runProgram(QCoreApplication::applicationDirPath().toStdString() + "/tracefin", arguments, input);
}

std::vector<std::string> linesOf(const std::string& text)
{
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

bool contains(const std::string& text, const std::string& part)
{
    return text.find(part) != std::string::npos;
}

} // namespace tracefin::testing
