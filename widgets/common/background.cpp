#include "widgets/common/background.h"

#include "widgets/common/theme.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <sys/resource.h>

namespace tracefin {
namespace {

std::vector<Background*> busy;

QThreadPool& workers()
{
    // These threads mostly wait for the model's own pool, so a short job must never queue behind a long one.
    constexpr int kMostAtOnce = 32;
    static QThreadPool pool;
    pool.setMaxThreadCount(kMostAtOnce);
    return pool;
}

} // namespace

Background::Background(QString activity, ErrorHandler onError, QObject* parent)
    : QObject(parent), m_activity(std::move(activity)), m_onError(std::move(onError))
{
    Q_ASSERT(m_onError);
}

Background::~Background()
{
    cancel();
}

void Background::start(Work work)
{
    cancel();
    m_progress = std::make_shared<Progress>();
    busy.push_back(this);
    workers().start([this, progress = m_progress, work = std::move(work)] {
        lowerThreadPriority();
        // Cancelling happens on the window's thread too, so whatever passes this test finds `this` alive.
        const Deliver deliver = [&](std::function<void()> result) {
            QMetaObject::invokeMethod(
                qApp, [progress, result = std::move(result)] { progress->isCancelled() ? void() : result(); },
                Qt::QueuedConnection);
        };
        std::optional<QString> failure;
        try {
            work(*progress, deliver);
        } catch (const Cancelled&) {
            return;
        } catch (const std::bad_alloc&) {
            failure = tr("There is not enough memory.");
        } catch (const std::exception& error) {
            failure = shown(error.what());
        } catch (...) {
            failure = tr("A plugin failed.");
        }
        deliver([this, failure] {
            becomeIdle();
            if (failure)
                m_onError(*failure);
        });
    });
}

void Background::cancel()
{
    if (m_progress)
        m_progress->cancel();
    becomeIdle();
}

void Background::becomeIdle()
{
    m_progress.reset();
    std::erase(busy, this);
}

const std::vector<Background*>& Background::busyOnes()
{
    return busy;
}

void Background::lowerThreadPriority()
{
    // On Linux this sets one thread's priority.
    constexpr int kNice = 10;
    setpriority(PRIO_PROCESS, 0, kNice);
}

void Background::drain()
{
    while (!busy.empty())
        busy.back()->cancel();
    workers().waitForDone();
}

} // namespace tracefin
