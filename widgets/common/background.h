#pragma once

// Keeps the window's thread free: anything that may take longer than a frame runs in a Background.
//
// The work runs on a pooled thread and hands its results back through the event loop, so widgets need no
// locks. Cancelling only sets a flag, which the work checks through its Progress; nobody waits for it to
// unwind, and what it delivers from then on is dropped. Whatever else it throws goes to the error handler,
// which every Background must have, so that no failure leaves a view blank or half filled without a word.

#include "model/base/progress.h"

#include <QObject>

#include <functional>
#include <memory>

namespace tracefin {

/// Runs one piece of work at a time off the window's thread. Starting another cancels the one before, and so
/// does destruction; neither waits for it. So work must own what it uses: capture shared pointers and copies.
class Background : public QObject {
    Q_OBJECT

public:
    /// Hands something to the window's thread. It is dropped if the work has been cancelled by then.
    using Deliver = std::function<void(std::function<void()>)>;
    using Work = std::function<void(Progress&, const Deliver&)>;

    /// Is called on the window's thread, and must show the message. Session::job supplies the usual one.
    using ErrorHandler = std::function<void(const QString& message)>;

    /// `activity` is what the status bar says while it takes long: "Filtering".
    Background(QString activity, ErrorHandler onError, QObject* parent = nullptr);
    ~Background() override;

    void start(Work work);
    /// For work with one result.
    template <typename Compute, typename Done>
    void run(Compute compute, Done done)
    {
        start([compute = std::move(compute), done = std::move(done)](Progress& progress,
                                                                     const Deliver& deliver) {
            deliver([done, result = std::make_shared<decltype(compute(progress))>(compute(progress))] {
                done(std::move(*result));
            });
        });
    }
    void cancel();

    bool isBusy() const { return m_progress != nullptr; }
    double fraction() const { return m_progress ? m_progress->fraction() : 0; }
    const QString& activity() const { return m_activity; }
    void setActivity(QString activity) { m_activity = std::move(activity); }

    /// Those that are busy, oldest first.
    static const std::vector<Background*>& busyOnes();
    /// Blocks until cancelled work has unwound. Call it before the application object goes.
    static void drain();
    /// For the calling thread. With every core busy, the window's thread must still win.
    static void lowerThreadPriority();

Q_SIGNALS:
    /// By the user, from the status bar.
    void abandoned();

private:
    void becomeIdle();

    QString m_activity;
    ErrorHandler m_onError;
    std::shared_ptr<Progress> m_progress;
};

} // namespace tracefin
