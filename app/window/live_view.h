#pragma once

// Shows a live trace in a session.
//
// A thread of its own steps through the trace whatever the window does, so findings are never missed. While
// the view follows, each step's snapshot replaces the last. A click or a zoom pauses that, and the snapshot
// then stays as it is, until the user looks past its start: all that is held is loaded for that.

#include "model/live/live_trace.h"
#include "widgets/session/session.h"

#include <QTimer>

namespace tracefin {

class LiveView : public QObject {
    Q_OBJECT

public:
    /// A source that has sent nothing for this long counts as quiet.
    static constexpr Duration kLongSilence = 2s;

    struct Status {
        enum class Source : uint8_t { None, Running, Stopping, Ended, Failed };

        Source source = Source::None;
        bool isPaused = false;
        QString name;
        /// Of the newest snapshot, shown or not.
        std::optional<TimeRange> held;
        double eventsPerSecond = 0;
        int findingsSincePause = 0;
        Duration silence{};
        bool isBehind = false;
    };

    /// Clicks within `panes` pause the view.
    LiveView(Session& session, std::vector<Plugin> plugins, QWidget& panes);
    ~LiveView() override;

    /// Closes what the session shows. `adjust` is applied to the first snapshot.
    void follow(live::Request request, std::function<void(Workspace&)> adjust = {});
    const Status& status() const { return m_status; }
    bool isOpen() const { return m_run != nullptr; }

    void pause();
    void resume();
    /// Ends the recording, and keeps what is held.
    void stop();
    /// Writes all that is held now.
    void save(const std::string& path);

Q_SIGNALS:
    void statusChanged();
    void warned(const QString& message);

protected:
    bool eventFilter(QObject* target, QEvent* event) override;

private:
    struct Run;

    void close();
    void take(live::Step step);
    void showPending();
    /// Loads the newest events again, if no further snapshot is about to bring them.
    void replaceDiscarded();
    void showFirst(const Snapshot& snapshot);
    void showWhole();
    TimeRange followingZoom(const Workspace& workspace) const;
    void followSession();
    void sendSettings();

    Session& m_session;
    std::vector<Plugin> m_plugins;
    QWidget& m_panes;
    std::shared_ptr<Run> m_run;
    std::function<void(Workspace&)> m_adjust;
    Status m_status;
    /// The newest snapshot, if it has not been shown.
    std::optional<Snapshot> m_pending;
    std::weak_ptr<Document> m_shown;
    bool m_showsWhole = false;
    int m_generation = 0;
    /// The newest snapshot was discarded, as it was of an earlier generation.
    bool m_lacksNewest = false;
    std::vector<std::string> m_rules;
    Duration m_width{};
    bool m_isSteering = false;
    /// Invalid until the first snapshot is shown.
    QElapsedTimer m_sinceShown;
    QTimer m_retry;
    Background m_loadingWhole;
    Background m_closing;
};

} // namespace tracefin
