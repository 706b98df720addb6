#include "widgets/session/matches.h"

#include <QElapsedTimer>

#include <deque>

namespace tracefin {
namespace {

constexpr int64_t kScreenful = 100;
constexpr int kFirstShowingMs = 50;
constexpr int kLaterShowingMs = 200;

} // namespace

Matches::Matches(const QString& activity, const Background::ErrorHandler& onError)
    : m_background(activity, [this, onError](const QString& message) {
          m_hasFailed = true;
          Q_EMIT changed();
          onError(message);
      })
{
}

void Matches::find(const std::vector<OpenTrace>& traces, const std::vector<Expression>& expressions,
                   Timestamp focus)
{
    std::vector<EventList::Part> parts;
    std::ranges::transform(traces, std::back_inserter(parts), [](const OpenTrace& trace) {
        return EventList::Part{trace.document, nullptr, trace.offset};
    });
    if (std::ranges::all_of(expressions, &Expression::keepsEverything)) {
        m_background.cancel();
        return adopt(EventList(parts), true);
    }
    m_isComplete = m_hasFailed = false;
    m_background.start(
        [this, parts, expressions, focus](Progress& progress, const Background::Deliver& deliver) mutable {
            std::deque<Scan> scans;
            for (size_t index = 0; index < parts.size(); ++index)
                scans.emplace_back(*parts[index].document, expressions[index], focus - parts[index].offset);
            QElapsedTimer sinceShown;
            sinceShown.start();
            for (bool more = true, isFirst = true; more;) {
                more = false;
                int64_t found = 0;
                for (Scan& scan : scans) {
                    more |= scan.advance(progress);
                    found += scan.matchesSoFar();
                }
                if (more && !(isFirst ? found >= kScreenful || sinceShown.hasExpired(kFirstShowingMs)
                                      : sinceShown.hasExpired(kLaterShowingMs)))
                    continue;
                for (size_t index = 0; index < parts.size(); ++index)
                    parts[index].selection = scans[index].selection();
                deliver([this, events = EventList(parts), more] { adopt(events, !more); });
                isFirst = false;
                sinceShown.restart();
            }
        });
}

void Matches::clear()
{
    set({});
}

void Matches::set(EventList events)
{
    m_background.cancel();
    adopt(std::move(events), true);
}

void Matches::adopt(EventList events, bool isComplete)
{
    m_events = std::move(events);
    m_isComplete = isComplete;
    m_hasFailed = false;
    Q_EMIT changed();
}

} // namespace tracefin
