#pragma once

#include <QTest>

#include <functional>
#include <string>

namespace tracefin::testing {

bool registerSuite(const char* sourceFile, std::function<QObject*()> make);
/// Runs the suite that the first argument names, as in "tracedat", with the remaining arguments; or all.
int runSuites(int argc, char** argv);

/// A path below tests/data.
std::string dataFile(const std::string& name);
/// A path below the larger corpus, $TRACEFIN_CORPUS or ../shared/traces. Empty if there is none.
std::string corpusFile(const std::string& name);
/// A path in a folder that is removed when the tests end.
std::string scratchFile(const std::string& name);
std::string sourceFile(const std::string& name);

std::string readFile(const std::string& path);
/// Returns the path.
std::string writeScratch(const std::string& name, const std::string& content);

struct Outcome {
    int status = -1;
    std::string out;
    std::string err;
};
Outcome runProgram(const std::string& program, const std::vector<std::string>& arguments,
                   const std::string& input = {});
Outcome runTracefin(const std::vector<std::string>& arguments, const std::string& input = {});

std::vector<std::string> linesOf(const std::string& text);
bool contains(const std::string& text, const std::string& part);

} // namespace tracefin::testing

template <>
char* QTest::toString(const std::string& text);

/// Ends a file NAME_test.cpp, before its #include "NAME_test.moc". CTest then runs it as NAME.
#define TRACEFIN_SUITE(Class)                                                                                \
    [[maybe_unused]] const bool isRegistered =                                                               \
        tracefin::testing::registerSuite(__FILE__, [] { return new (Class); });

#define NEEDS_CORPUS()                                                                                       \
    if (tracefin::testing::corpusFile("").empty())                                                           \
    QSKIP("The larger corpus is not here; set TRACEFIN_CORPUS.")

#define VERIFY_CONTAINS(text, part)                                                                          \
    QVERIFY2(tracefin::testing::contains(text, part), std::string(text).c_str())
