#pragma once

#include "app/window/main_window.h"
#include "model/open/extensions.h"
#include "plugins/plugins.h"

#include <QApplication>

namespace tracefin::bench {

/// The real window, off screen at 1920×1080, with its application.
class BenchWindow {
public:
    BenchWindow()
    {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        m_application.emplace(m_count, m_words.data());
        MainWindow::prepareApplication();
        m_window.emplace(withExtensions(builtInPlugins(), {}, [](const std::string&) {}));
        m_window->resize(1920, 1080);
        m_window->show();
        QApplication::processEvents();
    }

    MainWindow& window() { return *m_window; }

private:
    int m_count = 1;
    std::string m_name = "bench";
    std::array<char*, 2> m_words{m_name.data()};
    std::optional<QApplication> m_application;
    std::optional<MainWindow> m_window;
};

} // namespace tracefin::bench
