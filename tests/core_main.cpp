#include "tests/support/testing.h"

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return tracefin::testing::runSuites(argc, argv);
}
