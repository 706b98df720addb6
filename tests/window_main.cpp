#include "app/window/main_window.h"
#include "tests/support/testing.h"

#include <QApplication>

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM",
            qgetenv("TRACEFIN_TEST_PLATFORM").isEmpty() ? "offscreen" : qgetenv("TRACEFIN_TEST_PLATFORM"));
    qputenv("QT_LOGGING_RULES", "qt.qpa.*=false");
    const QApplication application(argc, argv);
    const int status = tracefin::testing::runSuites(argc, argv);
    tracefin::Background::drain();
    return status;
}
