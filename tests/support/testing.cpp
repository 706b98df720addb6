#include "tests/support/testing.h"

#include <QProcess>
#include <QTemporaryDir>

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
    QStringList words;
    for (const std::string& argument : arguments)
        words << QString::fromStdString(argument);
    QProcess process;
    // With a modifier Qt uses fork. Its own use of clone stops TSan.
    process.setChildProcessModifier([] {});
    process.start(QString::fromStdString(program), words);
    process.write(input.data(), std::ssize(input));
    process.closeWriteChannel();
    constexpr int kPatienceMs = 240'000;
    const bool ended = process.waitForFinished(kPatienceMs) && process.exitStatus() == QProcess::NormalExit;
    return {ended ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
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
