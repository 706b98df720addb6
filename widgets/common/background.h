#pragma once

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

    /// `activity` is what the status bar says while it takes long: "Filtering".
    explicit Background(QString activity, QObject* parent = nullptr);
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

Q_SIGNALS:
    void failed(const QString& message);
    /// By the user, from the status bar.
    void abandoned();

private:
    void becomeIdle();

    QString m_activity;
    std::shared_ptr<Progress> m_progress;
};

} // namespace tracefin
